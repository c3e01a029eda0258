#!/bin/sh
# Usage: tidy.sh FILE COMPILER-FLAGS...
# Runs clang-tidy on one file. Prints only on failure, and all at once, so that parallel runs
# do not interleave.
file=$1
shift
# libgccjit.h lives among gcc's own headers, of which clang cannot read some, such as stdatomic.h.
case $file in
jit/gccjit/*) set -- "$@" -idirafter "$(scripts/gccjit.sh)/include" ;;
examples/*) set -- "$@" -Iembed -isystem /usr/include/lua5.4 ;;
esac
# The analyzer's own budget of steps for each function, 225,000, makes the run ten times as long.
budget=max-nodes=15000
report=$(clang-tidy --quiet "$file" -- "$@" -Xclang -analyzer-config -Xclang $budget 2>&1) && exit 0
printf '%s\n' "$report" | grep -v 'warnings\? generated\.$'
exit 1
