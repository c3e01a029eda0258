-- Values, tables, chunks and files through the C API.
local check = require "check"
local probe = require "probe"

-- Light userdata and light C functions are values: equal by address, and never weak.
local weak = setmetatable({}, {__mode = "kv"})
for i = 1, 40 do weak[probe.light(i)] = probe.light(-i) end
for i = 100, 200 do probe.light(i) end
collectgarbage()
for i = 1, 40 do check.equal(probe.address(weak[probe.light(i)]), -i) end
check.equal(tostring(probe.light(255)), "userdata: 0xff")
check.values({probe.light, true}, probe.same_function())
check.fails("probe.box expected, got light userdata", probe.unbox, probe.light(1))

for count = 0, 3 do
    local box = probe.box(count)
    for i = 1, count do check.equal(debug.setuservalue(box, {i}, i), box) end
    collectgarbage()
    for i = 1, count do check.equal(debug.getuservalue(box, i)[1], i) end
    check.equal(debug.setuservalue(box, 1, count + 1), nil)
    check.equal(probe.unbox(box), 7)
end
getmetatable(probe.box(0)).__eq = function() return true end
check.equal(probe.box(0) == probe.box(0), true)
check.equal(probe.box(0) == probe.light(0), false)

local append = probe.appender("a")
collectgarbage()
check.values({"a1", -1}, append(1))
check.values({"", "a1"}, debug.getupvalue(append, 1))
debug.setupvalue(append, 1, "b")
check.values({"b2.5", -1}, append(2.5))

check.values({3, 1, 2}, probe.rotate(1, 1, 2, 3))
check.values({2, 3, 1}, probe.rotate(-1, 1, 2, 3))
for operation, result in ipairs {5, 14, 1, 49.0, 3.5, 3, 2, 7, 5, 28, 1, -2, -3} do
    check.equal(probe.arith(operation, 7, 2), result)
end
check.equal(probe.format(), "a -1 1152921504606846976 2.0 x \u{20AC} %")
check.equal(select(700, probe.many(700)), "700")
local piece = ("x"):rep(300)
check.equal(probe.join(function(i) return i <= 20 and piece or nil end), (piece .. ","):rep(20))

local source, stored = {1, 2, a = 3, [piece] = 4, [true] = 5, [1 << 60] = 6}, {}
probe.copy(source, setmetatable({}, {__newindex = stored}))
for key, value in pairs(source) do check.equal(stored[key], value) end
check.equal(probe.copy({a = "new"}, {a = "old"}).a, "new")
check.values({3, 3}, probe.field(setmetatable({}, {__index = source}), "a"))
check.values({4, 3}, probe.field(source, piece))
check.values({string.rep, 6}, probe.field("", "rep"))
local first, second = probe.reference({"first"}), probe.reference("second")
collectgarbage()
check.equal(probe.release(first)[1], "first")
check.equal(probe.reference("third"), first)
check.equal(probe.release(second), "second")
check.equal(probe.reference(nil), -1)

check.fails("attempt to index a nil value", probe.field, nil, "a")
check.fails("#2 to 'probe.field' (string expected, got no value)", probe.field, {})
check.fails("number has no integer representation", probe.light, 1.5)
check.fails("attempt to perform arithmetic on a table value", probe.arith, 0, {}, 1)
check.fails("stack overflow (many)", probe.many, 2000000)

local function inspected(argument)
    local self, what, line, value, name = probe.caller()
    return self, what, line, value, name, argument
end
for i = 1, 3 do check.values({inspected, "Lua", 1, i, "argument", i}, inspected(i)) end

check.equal(probe.load(probe.dump((probe.load("return 6 * 7"))))(), 42)
check.values({"probe:1: unexpected symbol near '?'", 3}, probe.load("?"))

local file = probe.file()
file:write("text"):seek("set")
check.equal(file:read("a"), "text")
check.values({"closed in C"}, file:close())
check.equal(io.type(file), "closed file")
file = io.tmpfile()
check.equal(probe.close_through_closef(file), true)
check.fails("closed file", file.read, file)

local library = package.searchpath("probe", package.cpath)
check.equal(package.loadlib(library, "luaopen_probe")().light, probe.light)
check.equal(select(3, package.loadlib(library, "absent")), "init")
check.equal(select(3, package.loadlib("/absent.so", "f")), "open")
check.fails("no module 'probe.part' in file", require, "probe.part")
