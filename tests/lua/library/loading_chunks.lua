local check = require "check"

check.equal(load("return x + ...", "=chunk", "t", {x = 1})(2), 3)
check.fails("upvalue '_ENV'", load("return x", "=chunk", "t", nil))
check.values({nil, "chunk:1: unexpected symbol near '+'", n = 2}, load("+", "=chunk"))
check.values({nil, "attempt to load a text chunk (mode is 'b')", n = 2}, load("", "", "b"))

local dumped = string.dump(load("return 6 * ..."))
check.equal(load(dumped, "", "b")(7), 42)
check.values({nil, "attempt to load a binary chunk (mode is 't')", n = 2}, load(dumped, "", "t"))
check.fails("unable to dump given function", string.dump, print)

-- What a reader has given so far survives the collections that it causes.
local pieces = {"return '", ("x"):rep(2000), 12, "'", "", "never read"}
check.equal(#load(function()
    collectgarbage()
    return table.remove(pieces, 1)
end)(), 2002)
assert(select(2, load(table.pack)):find("reader function must return a string"))

local path = os.tmpname()
local function write(text)
    local file <close> = assert(io.open(path, "wb"))
    file:write(text)
end
write("\xEF\xBB\xBF#!/usr/bin/lua\nreturn debug.getinfo(1, 'l').currentline, name")
check.values({2, n = 2}, dofile(path))
check.values({2, "given"}, loadfile(path, "t", {debug = debug, name = "given"})())
write("# comment\n" .. dumped)
check.equal(loadfile(path)(2), 12)
write("# nothing else")
check.values({}, dofile(path))
write("return coroutine.yield(1)")
local step = coroutine.wrap(dofile)
check.equal(step(path), 1)
check.equal(step("resumed"), "resumed")

os.remove(path)
check.values({nil, "cannot open " .. path .. ": No such file or directory", n = 2}, loadfile(path))
check.fails("cannot open " .. path, dofile, path)
