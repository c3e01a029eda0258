#!/bin/bash
# Installs the build that $TVM is from, uses every part of what was installed, and uninstalls it.
set -eu
trap 'echo "installed.sh: line $LINENO failed"' ERR
source=$PWD
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
build=$(realpath --relative-to=. "$(dirname "$TVM")")
prefix=$folder/prefix
unset MAKEFLAGS MAKELEVEL TVM_JIT

make -s BUILD="$build" install DESTDIR="$folder/stage" PREFIX="$prefix"
mv "$folder/stage$prefix" "$prefix"
cd "$folder"

for mode in static dynamic random; do
    "$prefix/bin/tvm" --profile=$mode --no-background --trace=compile --log=$mode.csv \
        -e 'require "lfs".chdir "/" local n = 0 for i = 1, 1e7 do n = n + i % 3 end' 2>trace
    grep -q compiled trace
    test -s $mode.csv
done
grep -qF -- '\-\-profile=MODE' "$prefix/share/man/man1/tvm.1"

# shellcheck source=packaging/completion.bash
. "$prefix/share/bash-completion/completions/tvm"
completes() {
    COMP_WORDS=(tvm "${@:2}") COMP_CWORD=$(($# - 1))
    _tvm "$prefix/bin/tvm"
    test "${COMPREPLY[*]}" = "$1"
}
completes --max-tier= --max-t
completes static --profile = st
completes predict pred

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
read -ra headers < <(pkg-config --cflags tvm)
read -ra shared < <(pkg-config --libs tvm)
read -ra static < <(pkg-config --static --libs tvm)
cc -c "$source/tests/api/host.c"
cc -o reference host.o -llua5.4
cc -o relinked host.o "${shared[@]}" -Wl,-rpath,"$prefix/lib"
./reference >expected
./relinked 2>&1 | diff -u expected -

cc -o extras -I"$source" "$source/tests/api/extras.c" "${shared[@]}" -Wl,-rpath,"$prefix/lib"
./extras >said 2>&1
grep -q "not 'psychic'" said
grep -q 'interrupted!' said
test -d cache

cc -o example "$source/examples/host/host.c" "${headers[@]}" "${static[@]/#-ltvm/-l:libtvm.a}"
test "$(PATH=$prefix/bin:$PATH ./example host.csv 2>summary)" = 495000000
test -s host.csv
if grep interpreter summary; then false; fi

make -s -C "$source" uninstall PREFIX="$prefix"
test -z "$(find "$prefix" ! -type d)"
