local check = require "check"

local path = os.tmpname()
local long = ("x"):rep(70000)
local file = assert(io.open(path, "w+b"))
check.equal(file:write("one\n", "t\0o\n", 12, " ", -1.5, " 0x1p4 1e+\n", long, "\nend"), file)
check.equal(file:seek("set"), 0)
check.values({"one", "t\0o\n", 12, -1.5, 16.0, n = 6}, file:read("l", "L", "n", "*n", "n", "n", "l"))
check.values({"", "\n", long, "en"}, file:read(0, 1, "l", 2))
check.values({"d", "", n = 3}, file:read(1000, "a", 0))
check.equal(file:seek("set", 4), 4)
check.equal(#file:read("a"), file:seek("end") - 4)
check.fails("invalid format", file.read, file, "x")
check.values({"file", true, "closed file"}, io.type(file), file:close(), io.type(file))
check.equal(tostring(file), "file (closed)")
check.fails("attempt to use a closed file", file.read, file)
check.equal(io.type({}), nil)

io.output(path)
io.write("ab\ncd\n")
io.close()
check.fails("default output file is closed", io.write, "x")
io.output(io.stdout)

local step, _, _, opened = io.lines(path, 1, "l")
check.values({"a", "b"}, step())
check.values({"c", "d"}, step())
check.values({}, step())
check.equal(io.type(opened), "closed file")
check.fails("file is already closed", step)

io.input(path)
check.equal(io.read(), "ab")
check.equal(io.lines()(), "cd")
check.values({nil, "Bad file descriptor", 9, n = 3}, io.input():write("x"))
do
    local scoped <close> = io.input()
    file = scoped
end
check.equal(io.type(file), "closed file")

-- A file that is dropped is flushed and closed by the collector.
coroutine.wrap(function() io.open(path, "w"):write("dropped") end)()
collectgarbage()
check.equal(io.lines(path)(), "dropped")

assert(os.rename(path, path .. ".moved"))
assert(os.remove(path .. ".moved"))
check.values({nil, path .. ": No such file or directory", 2, n = 3}, io.open(path))
check.fails("No such file or directory", io.lines, path)
check.fails("invalid mode", io.open, path, "rw")
check.values({nil, "cannot close standard file", n = 2}, io.stdout:close())

do -- Lines are read in pieces; any length must do, with zeros anywhere and without a last newline.
    local lines <close> = io.tmpfile()
    for _, length in ipairs {1, 253, 254, 255, 256, 509, 510, 511, 3000} do
        for _, byte in ipairs {"x", "\0"} do
            local line = byte:rep(length)
            local start = lines:seek("end")
            lines:write(line, "\n\n", line, "\n", line):seek("set", start)
            check.values({line, "", line .. "\n", line, n = 5}, lines:read("l", "l", "L", "L", "l"))
        end
    end
end
