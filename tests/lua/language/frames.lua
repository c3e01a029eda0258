-- The debug library sees the same frames whether they are interpreted, compiled or inlined. This
-- file never spells out the names of the two functions for locals.
local check = require "check"

local get, set = debug["get" .. "local"], debug["set" .. "local"]

local function locals_at(level)
    local words = {}
    for number = 1, math.huge do
        local name, value = get(level + 1, number)
        if not name or name == "(temporary)" then break end
        if name ~= "(for state)" then words[#words + 1] = name .. "=" .. tostring(value) end
    end
    return table.concat(words, " ")
end

local looks, seen = false, nil
local function probe()
    if not looks then return end
    local info = debug.getinfo(2, "nlt")
    seen = {locals_at(2), locals_at(3), select(2, get(3, -2)), info.istailcall, info.currentline,
        (debug.traceback("", 2):gsub("[^%s<]*frames.lua", "F"):match("traceback:(.-)\n[^\n]*main chunk"))}
    set(2, 2, 100)
    set(3, 2, "replaced")
end

local function inner(half, big)
    local constant = 7
    probe()
    return half + big + constant
end
local function forward(n) return inner(n / 2, n << 55) end
local function outer(n, ...)
    local word = "kept"
    for i = n, n do -- luacheck: ignore 512
        local sum = forward(i)
        return sum, word, ...
    end
end

for round = 1, 15 do
    looks = round % 5 == 0
    if looks then
        check.values({round / 2 + 107, "replaced", "a", round * 1.5}, outer(round, "a", round * 1.5))
        check.values({("half=%s big=%d constant=7"):format(round / 2, round << 55),
            ("n=%d word=kept i=%d"):format(round, round), round * 1.5, true, 29,
            "\n\tF:29: in function <F:27>\n\t(...tail calls...)\n\tF:36: in local 'outer'"},
            table.unpack(seen))
    else
        check.equal(select(2, outer(round, "a", round * 1.5)), "kept")
    end
end

-- A suspended coroutine's frames.
local counter = coroutine.create(function()
    local total = 0.5
    for step = 1, 100 do
        total = total + step
        coroutine.yield(total)
    end
end)
for _ = 1, 9 do coroutine.resume(counter) end
check.values({"total", 45.5}, get(counter, 1, 1))
set(counter, 1, 1, 1000)
check.values({true, 1010}, coroutine.resume(counter))

-- As in lua5.4, a native lies below the main chunk.
check.equal(debug.getinfo(2, "S").what, "C")
check.equal(debug.getinfo(3), nil)
