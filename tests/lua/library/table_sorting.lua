local check = require "check"

local ordered = {__lt = function(a, b) return a.key < b.key end}

-- Each maps 1, 2, 3... to increasing values.
local kinds = {
    function(i) return i - 50 end,
    function(i) return (i - 50) / 4 end,
    function(i) return ("%05d"):format(i) end,
    function(i) return i % 2 == 0 and i << 52 or i * 2.0^52 end,
    function(i) return setmetatable({key = i}, ordered) end,
}

local function shuffled(items)
    local copy = table.move(items, 1, #items, 1, {})
    for i = #copy, 2, -1 do
        local j = math.random(i)
        copy[i], copy[j] = copy[j], copy[i]
    end
    return copy
end

local function greater(a, b)
    return b < a
end

math.randomseed(1)
for _, make in ipairs(kinds) do
    for _, length in ipairs{0, 1, 2, 3, 8, 9, 17, 33, 100, 257} do
        local expected = {}
        for i = 1, length do
            expected[i] = make(i)
        end
        local list = shuffled(expected)
        table.sort(list)
        check.values(expected, table.unpack(list))
        table.sort(list, greater)
        for i = 1, length do
            check.equal(list[i], expected[length + 1 - i])
        end
    end
end

local hidden = {3, 1, 2}
table.sort(setmetatable({}, {__index = hidden, __newindex = hidden, __len = function() return 3 end}))
check.values({1, 2, 3}, table.unpack(hidden))

-- Items that only the sort still holds survive a comparator that empties the list and collects.
local list = {}
for i = 1, 20 do
    list[i] = {key = -i}
end
pcall(table.sort, list, function(a, b)
    for i = 1, 20 do
        list[i] = nil
    end
    collectgarbage()
    return a.key < b.key
end)
for _, item in pairs(list) do
    assert(item.key < 0)
end

check.fails("invalid order function for sorting", table.sort, {1, 2, 3, 4, 5}, function() return true end)
check.fails("attempt to compare", table.sort, {1, "x", 2})
check.fails("attempt to yield across a C-call boundary", coroutine.wrap(table.sort), {1, 2},
            coroutine.yield)
