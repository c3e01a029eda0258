-- __index and __newindex as the manual has them.
local check = require "check"

local function get(object, key)
    return object[key]
end
local function set(object, key, value)
    object[key] = value
end

local last
local function record(...)
    last = {...}
    return "first", "second"
end

local middle = setmetatable({held = false}, {__index = record, __newindex = record})
local object = setmetatable({10, nil, 30, own = 1}, {__index = middle, __newindex = middle})
check.values({"first"}, object.missing)
check.values({middle, "missing"}, table.unpack(last))
check.values({false, 10, "first", "first"}, object.held, object[1], object[2], object[nil])

object.own, object.held, object[1] = 2, 3, 4
check.values({2, 3, 4}, rawget(object, "own"), rawget(middle, "held"), rawget(object, 1))
for _, key in ipairs {2, 4, "new", 0.5, object} do
    object[key] = "stored"
    check.values({middle, key, "stored"}, table.unpack(last))
    check.equal(rawget(object, key), nil)
end
object.own = nil
object.own = "again"
check.values({middle, "own", "again"}, table.unpack(last))

-- A metatable's own metatable does not supply metamethods.
check.equal(setmetatable({}, setmetatable({}, {__index = {__index = record}})).x, nil)
check.equal(setmetatable({}, {__index = "text"}).upper, string.upper)

local loop = {}
setmetatable(loop, {__index = loop, __newindex = loop})
check.fails("'__index' chain too long; possible loop", get, loop, "x")
check.fails("'__newindex' chain too long; possible loop", set, loop, "x", 1)
check.fails("attempt to index a nil value (local 'object')", get, nil, "x")
check.fails("attempt to index a string value (local 'object')", set, "text", "x", 1)
check.fails("attempt to index a boolean value", get, setmetatable({}, {__index = false}), 1)
check.fails("attempt to index a number value", set, setmetatable({}, {__newindex = 1}), 1, 1)

-- A method that an __index function supplies still gets its receiver.
local proxy = setmetatable({}, {__index = function(_, key)
    local first, second, third = key, key, key
    return function(self) return self, first, second, third end
end})
check.values({proxy, "method", "method", "method"}, proxy:method())
