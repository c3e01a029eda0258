-- Any callee can read and set its callers' locals, however late it gets hold of the debug library.
local check = require "check"

local spy = function() end
local function inner(a)
    local doubled, constant, flag, real = 2 * a, 7, a > 0, a / 2
    spy()
    return doubled, constant, flag, real
end

local function outer(rounds)
    local big, results = 1 << 62, nil
    for i = 1, rounds do
        big = big + i
        if i == rounds then
            spy = load [[
                local seen = {}
                for level = 2, 3 do
                    for number = 1, 20 do
                        local name, value = debug.getlocal(level, number)
                        seen[name or ""] = value
                    end
                end
                debug.setlocal(2, 2, "doubled")
                debug.setlocal(2, 3, "constant")
                debug.setlocal(3, 2, seen)
            ]]
        end
        results = {inner(i)}
    end
    return big, results
end

local seen, results = outer(30)
check.values({60, 7, true, 15.0}, seen.doubled, seen.constant, seen.flag, seen.real)
check.values({(1 << 62) + 465, 30, 30}, seen.big, seen.i, seen.rounds)
check.values({"doubled", "constant", true, 15.0}, table.unpack(results))

-- A loop that takes a local for the literal that it was declared with.
local function scaled()
    local factor = 3
    local sum = 0
    for i = 1, 40 do
        sum = sum + factor
        if i == 20 then
            debug.setlocal(1, 1, 5)
        end
    end
    return sum
end
check.equal(scaled(), 160)
