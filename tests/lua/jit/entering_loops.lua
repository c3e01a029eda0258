-- A running loop is entered at its back edge, and left by every kind of exit.
local check = require "check"

local visited = 0
for i = math.maxinteger - 20, math.maxinteger do
    visited = visited + (i & 1)
end
check.equal(visited, 11)

local last
for x = 1, 0, -0.0625 do
    last = x
end
check.equal(last, 0.0)

local closures = {}
for i = 1, 20 do
    local twice = 2 * i
    closures[i] = function() return twice end
    if i == 15 then
        break
    end
end
check.values({15, 2, 30}, #closures, closures[1](), closures[15]())

local pairs_seen = 0
for i = 1, 12 do
    for j = 1, 12 do
        if j > i then
            goto next_row
        end
        pairs_seen = pairs_seen + 1
    end
    ::next_row::
end
check.equal(pairs_seen, 78)

local growing, sum = {1}, 0
for index, item in ipairs(growing) do
    sum = sum + item
    growing[index + 1] = index < 40 and item + 1 or nil
end
check.equal(sum, 820)

-- The first iteration, in which the sum is still an integer, is built apart from the others.
local function mean(count, stop)
    local total = 0
    for i = 1, count do
        if i == stop then
            break
        end
        total = total + i / 2
    end
    return total
end
for _ = 1, 6 do
    check.values({0, 0, 0.5, 0.5, 27.5}, mean(0), mean(9, 1), mean(1), mean(9, 2), mean(10))
end

local function count_steps(first, limit, step)
    local count = 0
    for _ = first, limit, step do
        count = count + 1
    end
    return count
end
for _ = 1, 6 do
    check.values({5, 3, 0, 1}, count_steps(0, 1, 0.25), count_steps(2.0, 0, -1), count_steps(1, 0, 0.5),
        count_steps(0.5, 0 / 0, 1))
end
check.equal(count_steps(1, 3, 1), 3)
check.fails("'for' step is zero", count_steps, 1, 3, 0.0)
