local check = require "check"

local function odd_sum(limit)
    local sum = 0
    for i = 1, limit do
        if i % 2 == 0 then goto continue end
        local odd = i
        sum = sum + odd
        ::continue::
    end
    return sum
end
check.equal(odd_sum(10), 25)

local function find(rows, wanted)
    local where
    for r, row in ipairs(rows) do
        for c, value in ipairs(row) do
            if value == wanted then
                where = r * 10 + c
                goto found
            end
        end
    end
    ::found::
    return where
end
for wanted, where in ipairs{11, 12, 21, 22} do check.equal(find({{1, 2}, {3, 4}}, wanted), where) end

-- Jumping back over a declaration makes a new variable.
local getters = {}
do
    ::again::
    local number = #getters + 1
    getters[number] = function() return number end
    if number < 6 then goto again end
end
check.values({1, 6}, getters[1](), getters[6]())

-- Two loops that enter each other.
local function collatz_steps(n)
    local steps = 0
    if n % 2 == 1 then goto odd end
    ::even::
    n, steps = n // 2, steps + 1
    if n % 2 == 0 then goto even end
    ::odd::
    if n == 1 then return steps end
    n, steps = 3 * n + 1, steps + 1
    goto even
end
check.values({111, 8, 0, 16}, collatz_steps(27), collatz_steps(6), collatz_steps(1), collatz_steps(7))

for source, message in pairs{
    ["goto out"] = "no visible label 'out' for <goto> at line 1",
    ["do ::inner:: end goto inner"] = "no visible label 'inner'",
    ["::outer:: return function() goto outer end"] = "no visible label 'outer'",
    ["::a:: do ::a:: end"] = "label 'a' already defined on line 1",
    ["goto a; local x; ::a:: print(x)"] = "<goto a> at line 1 jumps into the scope of local 'x'",
    ["repeat goto a; local x; ::a:: until x"] = "jumps into the scope of local 'x'",
    ["if x then break end"] = "break outside loop at line 1",
} do
    check.fails(message, assert, load(source))
end
