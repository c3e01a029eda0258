-- An object that compiled code does without is there, whole, when a guard fails.
local check = require "check"

local Point = {}
Point.__index = Point

local function measure(x, factor)
    local point = setmetatable({x = x + 1, half = x / 2, huge = x << 55, flag = x > 3}, Point)
    local same = point
    local list = {point, x, nil, "last"}
    local function get() return list end
    point.self = point
    point.x = point.x + 1
    local product = x * factor -- the guard that fails
    point.x = point.x + 1
    if product > x then
        return point.x
    end
    return point.x, point, same, get()
end

for i = 1, 20 do
    check.equal(measure(i, 2), i + 3)
end
local x, point, same, list = measure(6, 0.5)
collectgarbage()
check.values({9, 9, 3.0, 6 << 55, true}, x, point.x, point.half, point.huge, point.flag)
check.values({point, point, point, Point}, same, point.self, list[1], getmetatable(point))
check.values({4, 6, nil, "last", n = 4}, #list, table.unpack(list, 2, 4))

-- Garbage that a loop makes in order to bring on a collection is really made.
local is_finalized = false
setmetatable({}, {__gc = function() is_finalized = true end})
repeat
    local _ = {}
until is_finalized
