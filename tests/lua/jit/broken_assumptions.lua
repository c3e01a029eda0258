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

-- Many closures share an upvalue, until the function that they have it from gets another closure.
local function family(offset)
    return function(factor)
        return function(x) return offset + factor * x end
    end
end
local function sum_of(make)
    local total = 0
    for i = 1, 10 do
        total = total + make(i)(1)
    end
    return total
end
local first_maker = family(100)
check.equal(sum_of(first_maker), 1055)
local stray, donor = first_maker(1), 7
debug.setupvalue(first_maker, 1, 200)
check.equal(sum_of(first_maker), 2055)
debug.upvaluejoin(stray, 1, function() return donor end, 1)
check.values({8, 2055}, stray(1), sum_of(first_maker))
check.values({55, 2055}, sum_of(family(0)), sum_of(first_maker))

-- A sandbox takes the methods of strings away for a while.
local function shout(text) return text:upper() end
local string_metatable = getmetatable("")
for _ = 1, 3 do
    for _ = 1, 8 do
        check.equal(shout("a"), "A")
    end
    debug.setmetatable("", nil)
    local succeeded = pcall(shout, "a")
    debug.setmetatable("", string_metatable)
    check.equal(succeeded, false)
end
