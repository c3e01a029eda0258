-- What compiled code took for constant may change while that code is running.
local check = require "check"

local Shape = {}
Shape.__index = Shape
function Shape.sides() return 3 end
local scale = function(n) return n end
local settings = {offset = function() return 0 end}

local function count(shape, rounds, change)
    local sum = 0
    for round = 1, rounds do
        sum = sum + scale(shape:sides()) + settings.offset() + math.abs(-1)
        if round == 6 then
            change(shape)
        end
    end
    return sum
end

local function after(change)
    local shape = setmetatable({}, Shape)
    count(shape, 10, type)
    return count(shape, 10, change)
end

check.equal(after(type), 40)
check.equal(after(function(shape) shape.sides = function() return 5 end end), 6 * 4 + 4 * 6)
check.equal(after(function() function Shape.sides() return 4 end end), 6 * 4 + 4 * 5)
check.equal(after(function() scale = function(n) return 2 * n end end), 6 * 5 + 4 * 9)
check.equal(after(function() settings.offset = function() return 1 end end), 6 * 9 + 4 * 10)
local abs = math.abs
check.equal(after(function() rawset(math, "abs", function(n) return n end) end), 6 * 10 + 4 * 8)
rawset(math, "abs", abs)
