#!/bin/sh
# Prints the folder of GCC's own files that has libgccjit: that of the default gcc, or else that of
# the newest from 12 on. Where the system keeps it with other libraries, the first does no harm.
default=$(dirname "$(gcc -print-file-name=include)")
# shellcheck disable=SC2012 # the names are version numbers
for folder in "$default" $(ls -d "${default%/*}"/* | sort -V -r); do
    version=${folder##*/}
    if [ -e "$folder/include/libgccjit.h" ] && [ "${version%%.*}" -ge 12 ]; then
        echo "$folder"
        exit
    fi
done 2>/dev/null
echo "$default"
