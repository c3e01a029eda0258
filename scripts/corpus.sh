#!/bin/sh
# Usage: corpus.sh TVM FOLDER [AWFY]
# Profiles the programs that the branch model is trained and tested on, as bench/corpus.txt lists
# them. Leaves the profiles in FOLDER/train/PACKAGE, FOLDER/test and, given the Lua folder of Are
# We Fast Yet, FOLDER/awfy. Packages that bench/corpus drives are unpacked in FOLDER, not installed.
set -eu

tvm=$(realpath "$1")
mkdir -p "$2/packages"
folder=$(realpath "$2")
awfy=${3:-}
export TVM_PACKAGES="$folder/packages"

# Counts are normalized by program, so a few rounds say as much as many.
rounds=3

unpack() {
    [ ! -d "$TVM_PACKAGES/$1" ] || return 0
    echo "Unpacking $1" >&2
    scratch=$folder/unpacking
    rm -rf "$scratch" && mkdir -p "$scratch/files"
    (cd "$scratch" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1") ||
        { echo "Cannot download $1; does 'apt-get update' help?" >&2 && exit 1; }
    dpkg-deb --fsys-tarfile "$scratch"/*.deb | tar -x -C "$scratch/files" --wildcards '*.lua'
    mv "$scratch/files" "$TVM_PACKAGES/$1"
    rm -rf "$scratch"
}

# profile SUBFOLDER NAME SCRIPT [ARGS]
profile() {
    mkdir -p "$folder/$1"
    output=$folder/$1/$2.json
    shift 2
    "$tvm" -E --max-tier=1 --profile=dynamic --save-profile="$output" "$@" >/dev/null </dev/null
}

rm -rf "$folder/train" "$folder/test" "$folder/awfy"
grep -v '^#' bench/corpus.txt | while read -r set package drivers; do
    [ "$set" = test ] || set=train/$package
    for driver in $drivers; do
        case $driver in corpus/*) unpack "$package" ;; esac
        profile "$set" "$(basename "$driver" .lua)" "bench/$driver" $rounds
    done
done

for program in bench/programs/*.lua; do
    name=$(basename "$program" .lua)
    profile "train/bench-$name" "$name" "$program" $rounds
done

if [ -n "$awfy" ]; then
    grep -v '^#' bench/awfy.suite | while read -r name _ harness _ _ inner; do
        (cd "$awfy" && profile awfy "$name" "$harness" "$name" 1 "$inner")
    done
fi
