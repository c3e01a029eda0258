#!/bin/sh
# Usage: deb.sh STAGE OUTPUT-FOLDER
# Packs what `make install PREFIX=/usr` has put in STAGE/debian/tvm, where dpkg's tools expect it.
set -eu
umask 022
root=$1/debian/tvm
version=$("$root/usr/bin/tvm" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)

strip --strip-debug "$root"/usr/bin/* "$root"/usr/lib/libtvm.a "$root"/usr/lib/libtvm.so.*
gzip -9n "$root/usr/share/man/man1/tvm.1"
mkdir "$root/DEBIAN"
printf 'Source: tvm\n\nPackage: tvm\nArchitecture: any\n' >"$1/debian/control"
libraries=$(cd "$1" && dpkg-shlibdeps -O --warnings=0 debian/tvm/usr/bin/* debian/tvm/usr/lib/libtvm.so.*)

echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
cat >"$root/DEBIAN/control" <<CONTROL
Package: tvm
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-tvm maintainers} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: ${libraries#shlibs:Depends=}, binutils
Recommends: libedit2
Suggests: liblua5.4-dev, libjansson-dev, libcsv-dev, libxgboost0
Section: interpreters
Priority: optional
Description: Lua 5.4 with a profile-guided native compiler
 tvm runs Lua 5.4 programs and their C modules, and compiles hot code with
 libgccjit. libtvm does the same inside a program written for liblua5.4.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build "$root" "$2/tvm_${version}_$architecture.deb"
