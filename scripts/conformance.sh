#!/bin/bash
# Usage: conformance.sh TVM SUITE [NAME...]
# Runs files of the official Lua tests in every tier and mode, each run in a copy of the suite from
# which the lines in tests/conformance/skips.txt are blanked.
set -u

SKIPS=$(dirname "$(realpath "$0")")/../tests/conformance/skips.txt
readonly SKIPS SECONDS_PER_RUN=${TEST_TIMEOUT:-900} QUOTED_LINES=12
# The other files need PUC's C test library, skip themselves when portable, or are no single tests.
readonly ALL_NAMES=(attrib bitwise calls closure constructs coroutine cstack db errors events files
    gc gengc goto literals locals math nextvar pm sort strings tpack utf8 vararg verybig)
readonly CONFIGURATIONS=(--max-tier=0 '--max-tier=1 --profile='{dynamic,random} --profile=random
    '--compile-after=2 --profile='{none,static,dynamic,random})

fail() {
    echo "conformance: $1" >&2
    exit 2
}

# The ranges to skip in a file, as "FIRST,LAST" or "LINE".
skipped_lines() {
    awk -v name="$1" '$1 == name && $2 != "sha256" { sub("-", ",", $2); print $2 }' "$SKIPS"
}

# Line numbers mean something in one version only.
check_version() {
    local name sum
    while read -r name _ sum; do
        [[ $(sha256sum <"$suite/$name.lua") == "$sum"* ]] ||
            fail "$suite/$name.lua is not that of Lua 5.4.4: check out the tag v5.4.4"
    done < <(awk '$2 == "sha256"' "$SKIPS")
}

# Arguments: the file's name, then tvm's options.
run_file() {
    local name=$1 folder range status
    shift
    folder=$(mktemp -d "$scratch/run-XXXXXX")
    cp -r "$suite/." "$folder" && chmod -R u+w "$folder"
    for range in $(skipped_lines "$name"); do
        LC_ALL=C sed -i "${range}s/.*//" "$folder/$name.lua"
    done
    (cd "$folder" && timeout --foreground -k 5 "$SECONDS_PER_RUN" "$tvm" "$@" \
        -e '_U=true _port=true _soft=true' "$name.lua" </dev/null >output 2>&1)
    status=$?
    if ((status != 0)); then
        echo "$*" >>"$scratch/$name.failures"
        printf 'FAILED with status %d: tvm %s %s.lua\n%s\n' "$status" "$*" "$name" \
            "$(tail -n "$QUOTED_LINES" "$folder/output" | sed 's/^/    /')"
    fi
    rm -r "$folder"
}

(($# >= 2)) || fail "usage: conformance.sh TVM SUITE [NAME...]"
tvm=$(realpath -e "$1") || exit 2
suite=$2
shift 2
[[ -d $suite/testes ]] && suite=$suite/testes
names=("${@:-${ALL_NAMES[@]}}")
for name in "${ALL_NAMES[@]}" "${names[@]}"; do
    [[ -f $suite/$name.lua ]] || fail "$suite holds no $name.lua"
done
check_version

unset LUA_INIT LUA_INIT_5_4 LUA_PATH LUA_PATH_5_4
scratch=$(mktemp -d) || exit 1
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache
cores=${CORES:-$(nproc)}
unmodified=0 with_skips=0 failed=0
for name in "${names[@]}"; do
    running=0
    for options in "${CONFIGURATIONS[@]}"; do
        ((running++ < cores)) || wait -n
        # shellcheck disable=SC2086 # one argument for each option
        run_file "$name" $options &
    done
    wait
    ranges=$(skipped_lines "$name" | tr ',\n' '- ')
    if [[ -e $scratch/$name.failures ]]; then
        verdict="FAILED"
        ((++failed))
    elif [[ -n $ranges ]]; then
        verdict="passed without lines $ranges"
        ((++with_skips))
    else
        verdict="passed"
        ((++unmodified))
    fi
    printf '%-11s %s\n' "$name" "${verdict% }"
done
echo "$unmodified passed unmodified, $with_skips passed with skips, $failed failed," \
    "in ${#CONFIGURATIONS[@]} configurations each"
((failed == 0))
