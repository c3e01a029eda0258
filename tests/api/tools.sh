#!/bin/bash
# Lua's own tools, which need C modules, must print under $TVM what they print under lua5.4.
set -eu
source=$PWD
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export HOME=$folder
unset LUA_PATH LUA_CPATH

prepare() {
    printf -- '--- Sums.\n-- @module sums\nlocal M, unused = {}\n--- Adds.\n-- @param a one\n' >sums.lua
    printf 'function M.add(a, b) return a + b + (offset or 0) end\nreturn M\n' >>sums.lua
    cat >sums_spec.lua <<'SPEC'
describe("sums", function()
    it("adds", function() assert.equal(3, require("sums").add(1, 2)) end)
    it("fails", function() assert.equal(1, 2) end)
end)
SPEC
    cat >sums-1.0-1.rockspec <<'ROCK'
package, version, source = "sums", "1.0-1", {url = "file:///absent"}
build = {type = "builtin", modules = {sums = "sums.lua"}}
ROCK
}

# Arguments: the interpreter and its options.
transcript() {
    mkdir "$folder/work" && cd "$folder/work" && prepare
    set +e
    # Debian installs luacheck, which runs on any Lua, for 5.1 alone.
    LUA_PATH=';;/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua' \
        "$@" /usr/bin/luacheck --no-color --no-config sums.lua "$source/examples"
    "$@" /usr/bin/busted --output=TAP sums_spec.lua
    "$@" /usr/bin/ldoc --quiet --testing sums.lua && cat doc/index.html
    for command in make list "show sums" "remove sums"; do
        # shellcheck disable=SC2086 # one argument for each word
        "$@" /usr/bin/luarocks --lua-version=5.4 --tree=rocks $command
    done
    rm -r "$folder/work"
}

(transcript lua5.4) >"$folder/expected" 2>&1
(transcript "$TVM") >"$folder/actual" 2>&1
diff -u "$folder/expected" "$folder/actual"
for sign in "undefined variable 'offset'" "not ok 2" "Adds." "is now installed"; do
    grep -qF "$sign" "$folder/actual" || { echo "no tool printed: $sign" && exit 1; }
done
