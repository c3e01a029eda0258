#!/bin/bash
# Usage: test.sh TVM [TEST...]
# Runs tests from the repository's root, on every core, and ends with "N passed, N failed".
# A TEST is one of:
#   tests/lua/.../NAME.lua   a self-checking script: it must succeed and keep stderr empty
#   any other NAME.lua       a workload: at size 1 it must also print what lua5.4 prints
#   tests/generator          a quick run of generated programs, on fixed seeds
#   tests/.../NAME.sh        a shell script that must succeed; it finds tvm in $TVM
#   sanitized/TEST           a script, workload or the generator in fewer ways, with sanitized/tvm beside TVM
#   races/TEST               a script, or a Criterion binary's tests of threads, with races/tvm
#   anything else            a Criterion binary
set -u

readonly SCRIPT_SECONDS=${TEST_TIMEOUT:-120} CRITERION_SECONDS=600 QUOTED_LINES=25
readonly MODES=(none static dynamic random)
# High enough that a library's cold code stays interpreted, and its run stays short.
readonly WORKLOAD_COMPILE_AFTER=2000
# Compiling takes nearly all the time, so only some of the generated programs are compiled.
readonly GENERATOR_SEEDS=1:120 GENERATOR_COMPILES_EVERY=10
readonly SANITIZED_GENERATOR_SEEDS=121:160

# A script that allocates much says "-- no gc-stress: WHY" in its first five lines.
stress_option() {
    head -n 5 "$1" | grep -qiE -- '--.*(no|skip).gc.stress' || echo --gc-stress
}

# The interpreter, and one mode. The file's name chooses it, so that all modes get their turn.
sanitized_configurations() {
    local file=$1 mode=${MODES[${#1} % ${#MODES[@]}]}
    if [[ $file == tests/lua/* ]]; then
        echo --max-tier=0 "$(stress_option "$file")"
        echo "--profile=$mode --compile-after=2"
    else
        echo "--profile=$mode --no-background"
    fi
}

race_configurations() {
    printf -- '--max-tier=1 --profile=%s\n' dynamic random
    echo --compile-after=2
    echo --profile=static
}

# The option sets for a test, one a line.
configurations() {
    local file=$1
    echo --max-tier=0
    if [[ $file != tests/lua/* ]]; then
        printf -- "--profile=%s --compile-after=$WORKLOAD_COMPILE_AFTER\n" "${MODES[@]}"
        return
    fi
    printf -- '--max-tier=1 --profile=%s\n' dynamic random
    printf -- '--profile=%s --compile-after=2\n' "${MODES[@]}"
    echo # the default options
    echo --profile=static --compile-immediately
    [[ -z $(stress_option "$file") ]] || echo --max-tier=0 --gc-stress
}

# Says on stdout what is wrong with a run, if anything. Its files go in `folder`.
find_fault() {
    local folder=$1 file=$2 size=()
    shift 2
    [[ $file == tests/lua/* ]] || size=(1)
    timeout --foreground -k 5 "$SCRIPT_SECONDS" "$TVM" "$@" "$file" "${size[@]}" \
        </dev/null >"$folder/output" 2>"$folder/errors"
    local status=$?
    if ((status == 124)); then
        echo "still running after $SCRIPT_SECONDS s"
    elif ((status != 0)); then
        echo "exit status $status"
    elif [[ -s $folder/errors ]]; then
        echo "wrote to stderr"
    elif [[ $file != tests/lua/* ]]; then
        lua5.4 "$file" "${size[@]}" 2>&1 | diff --label lua5.4 --label tvm -u - "$folder/output"
    fi
    cat "$folder/errors"
}

# Arguments: the file, then tvm's options.
run_script() {
    local folder fault
    folder=$(mktemp -d "$scratch/run-XXXXXX")
    fault=$(find_fault "$folder" "$@" 2>&1 | head -n "$QUOTED_LINES")
    if [[ -z $fault ]]; then
        echo "ok" >>"$scratch/results"
    else
        echo "not ok" >>"$scratch/results"
        printf 'FAILED: %s %s %s\n    %s\n' "${TVM#"$PWD/"}" "${*:2}" "$1" "${fault//$'\n'/$'\n'    }"
    fi
    rm -r "$folder"
}

run_criterion() {
    timeout --foreground "$CRITERION_SECONDS" "$@" --tap="$scratch/tap" </dev/null
    local status=$?
    grep -sE '^(not )?ok' "$scratch/tap" | grep -v '# SKIP' >>"$scratch/results"
    if ((status != 0)) && ! grep -qs '^not ok' "$scratch/tap"; then
        echo "FAILED: $1 ended with status $status"
        echo "not ok" >>"$scratch/results"
    fi
    rm -f "$scratch/tap"
}

run_shell() {
    if timeout --foreground "$CRITERION_SECONDS" "$1" </dev/null; then
        echo "ok" >>"$scratch/results"
    else
        echo "FAILED: $1"
        echo "not ok" >>"$scratch/results"
    fi
}

run_generator() {
    if lua5.4 tests/generator/fuzz.lua --jobs="$cores" --every=$GENERATOR_COMPILES_EVERY \
        --shrink=0 --output="$(dirname "$TVM")/fuzz" "$TVM" "$1"; then
        echo "ok" >>"$scratch/results"
    else
        echo "not ok" >>"$scratch/results"
    fi
}

if (($# < 2)); then
    echo "usage: test.sh TVM TEST..." >&2
    exit 2
fi
ordinary_tvm=$(realpath -e "$1") || exit 1
shift
export TVM LUA_PATH='tests/lua/?.lua;;'
export LUA_CPATH="${ordinary_tvm%/*}/modules/?.so;;"
unset LUA_INIT LUA_INIT_5_4 LUA_PATH_5_4 LUA_CPATH_5_4
scratch=$(mktemp -d) || exit 1
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$scratch"' EXIT
: >"$scratch/results"
export TVM_CACHE=$scratch/cache

cores=$(nproc)
running=0
for test in "$@"; do
    TVM=$ordinary_tvm seeds=$GENERATOR_SEEDS list_options=configurations filter=()
    if [[ $test == sanitized/* ]]; then
        test=${test#sanitized/} TVM=$(dirname "$TVM")/sanitized/tvm
        seeds=$SANITIZED_GENERATOR_SEEDS list_options=sanitized_configurations
    elif [[ $test == races/* ]]; then
        test=${test#races/} TVM=$(dirname "$TVM")/races/tvm
        list_options=race_configurations filter=(--filter 'threads/*')
    fi
    if [[ $test == tests/generator ]]; then
        run_generator "$seeds"
        continue
    elif [[ $test == *.sh ]]; then
        run_shell "$test"
        continue
    elif [[ $test != *.lua ]]; then
        run_criterion "$test" "${filter[@]}"
        continue
    fi
    mapfile -t option_sets < <($list_options "$test")
    for options in "${option_sets[@]}"; do
        ((running++ < cores)) || wait -n
        # shellcheck disable=SC2086 # one argument for each option
        run_script "$test" $options &
    done
done
wait

failed=$(grep -c '^not ok' "$scratch/results")
echo "$(grep -c '^ok' "$scratch/results") passed, $failed failed"
((failed == 0))
