#!/bin/sh
# Usage: packages.sh install GROUP...   installs what is missing of the groups below
#        packages.sh check              says what the build lacks, and installs nothing
set -eu

compiler=${CC:-cc}

# libgccjit's header and library are found only by the gcc of the same major version. Before gcc
# is installed, its package's version ("4:12.2.0-3") tells which that will be.
gcc_major() {
    if command -v "$compiler" >/dev/null; then
        "$compiler" -dumpversion | cut -d. -f1
    else
        apt-cache show gcc 2>/dev/null | sed -n 's/^Version: [0-9]*:\([0-9]*\).*/\1/p' | head -n 1
    fi
}

packages_of() {
    case $1 in
    build) echo make gcc libc6-dev binutils "libgccjit-$(gcc_major)-dev" libxxhash-dev \
        libjansson-dev libcsv-dev libedit-dev libxgboost-dev liblua5.4-dev ;;
    test) echo libcriterion-dev lua5.4 locales pkg-config lua-filesystem lua-lpeg lua-cjson \
        lua-socket lua-busted ;;
    fuzz) echo clang libclang-rt-dev ;;
    lint) echo clang-format clang-tidy lua-check shellcheck ;;
    deb) echo dpkg-dev ;;
    peers) echo lua5.4 luajit time ;;
    libraries) echo lua-argparse lua-basexx lua-binaryheap lua-check lua-cliargs lua-dkjson \
        lua-inspect lua-ldoc lua-luassert lua-markdown lua-messagepack lua-moses lua-penlight \
        lua-say lua-unit lua-uri luarocks ;;
    *) echo "packages.sh: no group named $1" >&2 && exit 2 ;;
    esac
}

# Prints the packages of the given groups, once each.
wanted() {
    for group in "$@"; do packages_of "$group"; done | tr ' ' '\n' | sort -u
}

missing() {
    for package in $(wanted "$@"); do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            echo "$package"
    done
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. As root, run: $*" >&2
        exit 1
    fi
}

install() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. Needed, by Debian's names:" >&2
        wanted "$@" | xargs echo " " >&2
        return
    fi
    [ -n "$(missing "$@")" ] || return 0
    echo "Some packages are missing; updating the package lists." >&2
    # One unreachable source fails the update, yet the packages may come from another.
    as_root apt-get update -qq || echo "The update failed; trying with the lists at hand." >&2
    packages=$(missing "$@" | xargs)
    echo "Installing: $packages" >&2
    # shellcheck disable=SC2086 # one argument for each package
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends $packages
}

# Asks the compiler rather than dpkg, so that it holds on any system.
check() {
    if ! command -v "$compiler" >/dev/null; then
        echo "tvm needs gcc, and there is no '$compiler' here." >&2
    else
        lacking=
        gccjit=$("$(dirname "$0")/gccjit.sh")/include
        for need in "libgccjit.h:libgccjit-$(gcc_major)-dev" xxhash.h:libxxhash-dev \
            jansson.h:libjansson-dev csv.h:libcsv-dev editline/readline.h:libedit-dev \
            xgboost/c_api.h:libxgboost-dev lua5.4/lua.h:liblua5.4-dev; do
            # shellcheck disable=SC2086 # CFLAGS holds several options
            echo "#include <${need%:*}>" | "$compiler" ${CFLAGS:-} -idirafter "$gccjit" -E - >/dev/null 2>&1 ||
                lacking="$lacking ${need#*:}"
        done
        [ -n "$lacking" ] || return 0
        echo "tvm needs these packages (by Debian's names):$lacking" >&2
    fi
    echo "On Debian or Ubuntu, 'make demo' and 'make test' install what is missing." >&2
    exit 1
}

case ${1:-} in
install) shift && install "$@" ;;
check) check ;;
*) echo "usage: packages.sh install GROUP... | check" >&2 && exit 2 ;;
esac
