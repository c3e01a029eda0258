-- Integers, floats and numeric strings in arithmetic.
local check = require "check"

local max, min, huge = math.maxinteger, math.mininteger, math.huge

local function divide(a, b)
    return a // b, a % b
end
check.values({-4, 1}, divide(-7, 2))
check.values({-4, -1}, divide(7, -2))
check.values({min, 0}, divide(min, -1))
check.values({3.0, 1.0}, divide(7.0, 2))
check.values({-4.0, 0.5}, divide(-7.5, 2))
check.values({3.0, -1.5}, divide(-7.5, -2))
check.values({-0.0, huge}, divide(-1, huge))
check.values({huge, 0 / 0}, divide(1, 0.0))
check.values({3, 1}, divide("7", " 0x2 "))
check.values({5.0, 0.0}, divide("1e1", 2))
check.fails("attempt to divide by zero", divide, 1, 0)
check.fails("attempt to perform 'n%0'", function(a) return a % 0 end, 1)
check.fails("attempt to idiv a 'string' with a 'number'", divide, "a", 1)
check.fails("attempt to idiv a 'table' with a 'string'", divide, {}, "1")
check.fails("attempt to perform arithmetic on a nil value (local 'b')", divide, 1)
check.fails("arithmetic on a Point value (local 'a')", divide, setmetatable({}, {__name = "Point"}))

local function combine(a, b)
    return a + b, a - b, a * b, a / b, -a
end
check.values({min, max - 1, max, 2.0 ^ 63, min + 1}, combine(max, 1))
check.values({1 << 49, (1 << 49) - 2, (1 << 49) - 1, 2.0 ^ 49 - 1, 1 - (1 << 49)},
             combine((1 << 49) - 1, 1))
check.values({3.5, 2.5, 1.5, 6.0, -3}, combine("3", 0.5))

local function bits(a, b)
    return a & b, a | b, a ~ b, a << b, a >> b, ~a
end
check.values({2, 6, 4, 24, 1, -7}, bits(6.0, 2))
check.values({63, -1, -64, min, 1, 0}, bits(-1, 63))
check.values({64, -1, -65, 0, 0, 0}, bits(-1, 64))
check.values({4, -1, -5, 2, 8, -5}, bits(4, -1))
check.fails("number (local 'b') has no integer representation", bits, 1, 0.5)
check.fails("number (local 'a') has no integer representation", bits, 2 ^ 63, 1)
check.fails("attempt to perform bitwise operation on a string value (local 'a')", bits, "1", 1)
