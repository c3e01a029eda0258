-- Comparisons are exact across integers and floats.
local check = require "check"

local function compare(a, b)
    return a < b, a <= b, a == b, a >= b, a > b
end

local max, min = math.maxinteger, math.mininteger
local ascending = {
    {-math.huge, -1e19, min, min + 1, -2.0 ^ 53, -0.5, 0, 1, 1.5, 2.0 ^ 49, (1 << 49) + 1,
     2.0 ^ 53, (1 << 53) + 1, 2.0 ^ 53 + 2, max, 2.0 ^ 63, math.huge},
    {"", "\0", "\0a", "10", "9", "a", "a\0", ("a"):rep(50), ("a"):rep(50) .. "b"},
}
for _, values in ipairs(ascending) do
    for i, a in ipairs(values) do
        for j, b in ipairs(values) do
            check.values({compare(i, j)}, compare(a, b))
        end
    end
end

for _, pair in ipairs {{0, -0.0}, {min, -2.0 ^ 63}, {max - 1, max + -1},
                       {("ab"):rep(30), ("abab"):rep(15)}} do
    check.values({false, true, true, true, false}, compare(pair[1], pair[2]))
end
for _, other in ipairs {0 / 0, 1, max} do
    check.values({false, false, false, false, false}, compare(0 / 0, other))
end

check.fails("attempt to compare number with string", compare, 1, "2")
check.fails("attempt to compare two table values", compare, {}, {})
check.fails("attempt to compare two boolean values", compare, true, false)
check.fails("attempt to compare number with nil", function(a) return a > 1 end)
