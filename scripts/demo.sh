#!/bin/sh
# Usage: demo.sh TVM FOLDER
# Times the demo script in the three profile modes, then compares their prediction logs, which it
# leaves in FOLDER.
set -eu

tvm=$1
folder=$2
script=examples/parcels.lua

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

mkdir -p "$folder"
show "$tvm" bench --runs=1 --no-log --only=tier0,static,dynamic,random "$script"
for mode in static dynamic random; do
    show "$tvm" --profile=$mode --log="$folder/$mode.csv" "$script" >"$folder/$mode.txt" 2>&1 ||
        { cat "$folder/$mode.txt" >&2 && exit 1; }
    head -n 2 "$folder/$mode.txt"
done
show "$tvm" compare "$folder/static.csv" "$folder/dynamic.csv" "$folder/random.csv"
