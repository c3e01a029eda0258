#!/bin/sh
# Usage: prediction_cost.sh TVM
# Runs the benchmarks in static mode, and prints the share of each one's compile time that went
# into predicting: branches, types, shapes, callees and frequencies.
set -eu

tvm=$1
totals=$(mktemp)
trap 'rm -f "$totals"' EXIT

for script in bench/programs/*.lua bench/libraries/*.lua; do
    "$tvm" --profile=static --no-background --cache=off --stats "$script" 10 2>"$totals" >/dev/null
    printf '%s ' "$(basename "$script" .lua)"
    awk '{ s[$1] = $2 } END { print s["profile_seconds"], s["ir_seconds"] + s["gcc_seconds"] }' "$totals"
done | awk '
    function row(name, predicting, compiling) {
        printf "%-14s %10.3f %10.3f %6.1f%%\n", name, predicting, compiling,
            compiling ? 100 * predicting / compiling : 0
    }
    BEGIN { printf "%-14s %10s %10s %7s\n", "seconds", "predicting", "compiling", "share" }
    { row($1, $2, $3); predicting += $2; compiling += $3 }
    END { row("all", predicting, compiling) }'
