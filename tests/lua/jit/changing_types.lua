-- Code that was compiled for some types gives the right result for any other.
local check = require "check"

local function add(a, b) return a + b end
local function below(a, b) return a < b end
for i = 1, 8 do
    check.equal(add(i, 1), i + 1)
    check.equal(below(i, 4), i < 4)
end
check.equal(add(0.5, 1), 1.5)
check.equal(add(math.maxinteger, 1), math.mininteger)
check.equal(add((1 << 49) - 1, 1), 1 << 49)
check.equal(add("2", 3), 5)
check.equal(add(setmetatable({}, {__add = function(_, b) return -b end}), 3), -3)
check.fails("attempt to perform arithmetic on a nil value (local 'b')", add, 1, nil)
check.equal(below(math.maxinteger, math.maxinteger + 0.0), true)
check.equal(below(0 / 0, 1), false)
check.equal(below("a", "b"), true)

-- The variable changes its subtype in mid-loop, while it is held unboxed.
local function total(list)
    local sum = 0
    for i = 1, #list do
        sum = sum + list[i]
    end
    return sum
end
for _ = 1, 4 do
    check.equal(total{1, 2, 3, 4, 5, 6}, 21)
end
check.equal(total{1, 2, 3, 4.5, 5, 6}, 21.5)
check.equal(total{1, 2, 1 << 62, 1 << 62, 5}, math.mininteger + 8)

local function divide(a, b) return a // b, a % b end
for i = 1, 8 do
    check.values({i // 3, i % 3}, divide(i, 3))
end
check.values({-3, 2}, divide(-7, 3))
check.values({-3, -2}, divide(7, -3))
check.values({math.mininteger, 0}, divide(math.mininteger, -1))
check.fails("attempt to divide by zero", divide, 1, 0)
