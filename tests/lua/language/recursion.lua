-- Deep recursion works, tail calls take no room, and runaway recursion is an error like any other.
-- no gc-stress: each collection would walk a very deep stack
local check = require "check"

local function sum(n)
    if n == 0 then return 0 end
    local a, b, c = n, 1, 2
    return a + sum(n - 1) + b + c
end
check.equal(sum(150000), 150000 * 150001 // 2 + 450000)
check.equal(coroutine.wrap(sum)(150000), sum(150000))

local is_odd
local function is_even(n, ...) if n == 0 then return true, ... end return is_odd(n - 1, ...) end
function is_odd(n, ...) if n == 0 then return false, ... end return is_even(n - 1, ...) end
check.values({false, "kept"}, is_even(1000001, "kept"))

local callable = setmetatable({}, {__call = function(self, n)
    if n == 0 then return "landed" end
    return self(n - 1)
end})
check.equal(callable(1000000), "landed")

local function endless() return 1 + endless() end
check.fails("recursion.lua:24: stack overflow", endless)
check.fails("stack overflow", coroutine.wrap(endless))
check.values({false, "error in error handling"}, xpcall(endless, endless))
check.equal(select(2, xpcall(endless, debug.traceback)):match("skipping %d+ (levels)"), "levels")

local object = setmetatable({}, {
    __index = function(self, key) return self[key] + 1 end,
    __add = function(a, b) return (a + b) * 2 end,
    __tostring = function(self) return tostring(self) .. "" end,
})
check.fails("stack overflow", function() return object.key end)
check.fails("stack overflow", function() return object + 1 end)
check.fails("stack overflow", tostring, object)

local ring = {}
setmetatable(ring, {__index = ring, __newindex = ring, __call = ring})
check.fails("stack overflow", ring)
check.fails("'__index' chain too long; possible loop", function() return ring.key end)
check.fails("'__newindex' chain too long; possible loop", function() ring.key = 1 end)

local function substitute(text) return (text:gsub(".", substitute)) end
check.fails("stack overflow", substitute, "x")
local function order() table.sort({1, 2}, order) end
check.fails("stack overflow", order)

check.fails("pattern too complex", string.find, ("a"):rep(1000), ("a?"):rep(1000) .. "a")
for _, opening in ipairs{"(", "{", "-", "function() return ", "a .. ", "a[", "a("} do
    check.fails("C stack overflow", function() assert(load("return " .. (opening .. " "):rep(1e5))) end)
end
check.fails("C stack overflow", function() assert(load(("do "):rep(1e5))) end)

-- Nothing is left of all that.
check.equal(sum(10), 85)
