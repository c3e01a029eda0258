-- An inlined function has a frame for all that a script can tell.
local check = require "check"

local function innermost(value, action)
    local doubled = value * 2
    return action(doubled), doubled
end
local function middle(...)
    local first, second = innermost(...)
    return first, second, select("#", ...)
end
local function outer(value, action)
    local first, second, count = middle(value, action, "spare")
    return first, second + count
end

local function identity(value) return value end
local function lines()
    return debug.getinfo(2, "l").currentline * 10000 + debug.getinfo(3, "l").currentline * 100
        + debug.getinfo(4, "l").currentline
end
for i = 1, 8 do
    check.values({2 * i, 2 * i + 3}, outer(i, identity))
end
check.values({60913, 5}, outer(1, lines))
check.values({1.0, 4.0}, outer(0.5, identity))
check.fails(":5: attempt to perform arithmetic on a table value (local 'value')", outer, {}, identity)

local step = coroutine.wrap(function()
    for i = 1, 8 do
        check.values({-i, 2 * i + 3}, outer(i, coroutine.yield))
    end
    return "done"
end)
check.equal(step(), 2)
for i = 1, 7 do
    check.equal(step(-i), 2 * i + 2)
end
check.equal(step(-8), "done")
