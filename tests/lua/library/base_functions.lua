local check = require "check"

check.values({1, 2, 3}, assert(1, 2, 3))
check.values({false, "assertion failed!"}, pcall(assert, nil))
local token = {}
check.values({false, token}, pcall(assert, false, token))
check.values({false, n = 2}, pcall(error))
check.values({true, n = 1}, pcall(function() end))
check.values({true, "b", nil, n = 3}, pcall(select, 2, "a", "b", nil))
check.values({false, "X"}, xpcall(error, string.upper, "x", 0))

local function blame_caller()
    error("blamed", 2)
end
local line = debug.getinfo(1, "l").currentline
check.fails(":" .. line + 1 .. ": blamed", function() blame_caller() end)

check.equal(select("#", nil, nil), 2)
check.values({"b", "c"}, select(-2, "a", "b", "c"))
check.values({}, select(9, "a"))
check.fails("index out of range", select, -2, "a")

check.equal(tonumber(" 0x1p4 "), 16.0)
check.equal(tonumber("1\0"), nil)
check.equal(tonumber({}), nil)
check.equal(tonumber(" -Zz ", 36), -1295)
check.equal(tonumber("ffffffffffffffff", 16), -1)
check.equal(tonumber("12", 2), nil)
check.equal(tonumber("", 10), nil)
check.fails("base out of range", tonumber, "1", 37)

check.equal(tostring(setmetatable({}, {__tostring = function() return "shown" end})), "shown")
assert(tostring(setmetatable({}, {__name = "Point"})):find("^Point: 0x%x+$"))

local guarded = setmetatable({}, {__metatable = "hidden", __index = {inherited = 1}})
check.equal(getmetatable(guarded), "hidden")
check.fails("cannot change a protected metatable", setmetatable, guarded, nil)
check.equal(rawget(guarded, "inherited"), nil)
check.equal(rawset(guarded, 1, "a"), guarded)
check.equal(rawlen(guarded), 1)
check.equal(rawequal(1, 1.0), true)

check.values({next, token, n = 3}, pairs(token))
check.values({1, n = 3}, pairs(setmetatable({}, {__pairs = function() return 1 end})))
check.values({n = 1}, next({"a"}, 1))
check.fails("invalid key to 'next'", next, {}, "absent")
local sum = 0
for index, item in ipairs(setmetatable({10}, {__index = {[2] = 20}})) do
    sum = sum + index * item
end
check.equal(sum, 50)

collectgarbage("stop")
check.equal(collectgarbage("isrunning"), false)
collectgarbage("restart")
check.equal(collectgarbage("isrunning"), true)
collectgarbage("incremental")
check.equal(collectgarbage("generational"), "incremental")
check.equal(math.type(collectgarbage("count")), "float")
