-- A library function that is compiled inline covers the common use. The rest must still work.
local check = require "check"

local function pop(list) return table.remove(list), #list end
local function three(text, first, last)
    local a, b, c = text:byte(first, last)
    return a, b, c
end
local function extremes(a, b, c) return math.max(a, b, c), math.min(a, b, c) end
local function modulo(a, b) return a % b end

for i = 1, 8 do
    check.values({i, 2}, pop{1, 2, i})
    check.values({i, 0}, pop{i})
    check.values({98, 99, 100}, three("abcde", 2, 4))
    check.values({9, 0}, extremes(i, 9, 0))
    check.equal(modulo(i + 0.5, 1.0), 0.5)
end
check.values({3, 1}, pop{1, nil, 3})
check.values({nil, 0, n = 2}, pop{})
check.values({100, 101, n = 3}, three("abcde", 4, 6))
check.values({97, n = 3}, three("abcde", 1, 1))
check.values({99, 100, 101}, three("abcde", -3, -1))
check.values({97, 98, n = 3}, three("abcde", 0, 2))
check.values({2, 1.0}, extremes(1.0, 2, 2.0))

math.randomseed(7)
for _ = 1, 2000 do
    local b = math.random() * 2.0 ^ math.random(-30, 30)
    local a = b * math.random(1 << math.random(53)) + (math.random(3) - 2) * b * 2.0 ^ -math.random(60)
    check.equal(modulo(a, b), math.fmod(a, b))
end
check.equal(modulo(5.5, math.huge), 5.5)

local function clear(list, key)
    list[key] = nil
    return #list
end
for _ = 1, 8 do
    check.values({2, 0, 3}, clear({1, 2, 3}, 3), clear({1}, 1), clear({1, 2, 3}, 2))
end
check.values({1, 0, 2}, clear({1, nil, 3}, 3), clear({}, 0), clear({1, 2}, 3))

-- Compiled code draws the same numbers, each once.
local function draws(count)
    local total = 0
    for i = 1, count do
        local die = math.random(6)
        total = total + die + math.random(i, 2 * i) + math.random() + (i == 25 and 0.5 or 1)
    end
    return total
end
math.randomseed(42)
check.equal(("%.6f"):format(draws(40)), "1426.185013")
local function roll(limit) return math.random(limit) end
for limit = 4, 0, -1 do
    check.equal(math.type(roll(limit)), "integer")
end
check.fails("interval is empty", roll, -1)

local function tenth(n) return math.floor(n / 10) end
for _, n in ipairs {19, 20, -1, -10, -11, 0, (1 << 49) - 1, (1 << 60) - 1} do
    check.equal(tenth(n), math.tointeger((n / 10) // 1))
end

local function remainder(a, b) return a % b end
for _, case in ipairs {
    {7.5, 2.0, 1.5}, {6.0, 3.0, 0.0}, {0.25, 3.0, 0.25}, {9.0, 4.0, 1.0}, {-1.5, 2.0, 0.5}, {1.5, -2.0, -0.5},
    {2.0, 0.75, 0.5}, {0x1p60, 7.0, 1.0}, {3.0, math.huge, 3.0}, {3.0, 0.0, 0 / 0},
    {9 - 0x1p-49, 3.0, 3 - 0x1p-49},
} do
    check.equal(remainder(case[1], case[2]), case[3])
end
