#!/bin/bash
# Usage: static_gain.sh TVM
# What the static profile gains on the library workloads in steady state. Runs that wait for every
# compilation fill a cache first, so the timed ones have nothing left to compile.
set -eu
tvm=$(realpath "$1")
cache=$(mktemp -d)
trap 'rm -rf "$cache"' EXIT

variants=()
for options in --profile=none '--profile=static --predictor=branches' --profile=static; do
    # shellcheck disable=SC2086 # one argument for each option
    printf '%s\n' bench/libraries/*.lua |
        xargs -P "$(nproc)" -n 1 "$tvm" --cache="$cache" --no-background $options >/dev/null
    variants+=("--variant=$options --cache=$cache")
done
"$tvm" bench --only= --no-log --runs="${RUNS:-3}" "${variants[@]}" --suite=bench/libraries.suite
