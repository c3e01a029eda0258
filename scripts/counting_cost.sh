#!/bin/bash
# Usage: scripts/counting_cost.sh TVM [AWFY_LUA_FOLDER]
# The machine instructions that tier 1 adds to tier 0, by valgrind's count. Unlike times, these do not
# depend on the machine's load. The sizes are small, so each counter's exact first events weigh more
# than usual.
set -euo pipefail
tvm=$(realpath "$1")
awfy=${2:-}
libraries=$(realpath "$(dirname "$0")/../bench/libraries")

count() {
    valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null "$tvm" "$@" 2>&1 |
        awk '/I +refs/ { gsub(",", ""); print $NF }'
}

measure() {
    local name=$1
    cd "$2"
    shift 2
    echo "$name $(count --max-tier=0 "$@") $(count --max-tier=1 "$@")" \
        "$(count --max-tier=1 --profile=dynamic "$@")"
}

measure_all() {
    for script in "$libraries"/*.lua; do
        measure "$(basename "$script" .lua)" "$libraries" "$script" 3
    done
    # Havlak, Mandelbrot and NBody check their results only at large sizes.
    for program in ${awfy:+DeltaBlue:600 Richards:1 Json:3 CD:10 Bounce:30 List:40 Permute:20 \
        Queens:30 Sieve:50 Storage:20 Towers:12}; do
        measure "${program%:*}" "$awfy" harness.lua "${program%:*}" 1 "${program#*:}"
    done
}

measure_all | awk '
    BEGIN { printf "%-12s %8s %8s %8s\n", "", "tier 0", "random", "dynamic" }
    {
        printf "%-12s %7.0fM %+7.1f%% %+7.1f%%\n", $1, $2 / 1e6, ($3 / $2 - 1) * 100, ($4 / $2 - 1) * 100
        fflush()
        random += log($3 / $2)
        dynamic += log($4 / $2)
    }
    END { printf "%-21s %+7.1f%% %+7.1f%%\n", "geometric mean", (exp(random / NR) - 1) * 100, (exp(dynamic / NR) - 1) * 100 }'
