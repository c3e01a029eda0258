-- Keys outside the array, which compiled code looks up by itself.
local check = require "check"

local function get(t, key) return t[key] end
local function bump(t, key) t[key] = t[key] + 1 end
local function named(t) return t.name end

local function warm(t, key, expected)
    for _ = 1, 6 do
        check.equal(get(t, key), expected)
    end
end

local long = ("long"):rep(20)
local token = {}
local shaped, dictionary = {a = 1}, {a = 1, [0] = 2, [token] = 3, [true] = 4, [long] = 5, 6}
for i = 1, 12 do
    shaped["field" .. i] = i
end
warm(shaped, "a", 1)
warm(shaped, "field12", 12)
warm(shaped, "absent", nil)
warm(shaped, token, nil)
for key, value in pairs {a = 1, [0] = 2, [token] = 3, [true] = 4, 6} do
    warm(dictionary, key, value)
end
warm(dictionary, "absent", nil)
warm(dictionary, ("long"):rep(20), 5)
warm(dictionary, 0.0, 2)
warm(setmetatable({[0] = 0}, {__index = shaped}), "a", 1)

-- What a probe stores, a constant key finds; also where code has taken that field for constant.
local Class = {[0] = 0, count = 0}
local object = setmetatable({}, {__index = Class})
local plain, record = {[0] = 0, count = 0}, {count = 0}
for i = 1, 20 do
    local t = i < 8 and plain or i < 14 and record or Class
    local before = t.count
    bump(t, "count")
    check.equal(t.count, before + 1)
    check.equal(object.count, math.max(i - 13, 0))
end

-- An absent key goes to __newindex, even if it was there before.
local logged = 0
local guarded = setmetatable({[0] = 0, key = 0}, {__newindex = function() logged = logged + 1 end})
for i = 1, 12 do
    local key = i > 0 and "key"
    guarded[key] = i < 9 and i or nil
end
check.values({3, nil, n = 2}, logged, guarded.key)

-- A probe that was made before a key was added, or the entries were moved, is not used after.
local growing, seen = {[0] = 0}, 0
for i = 1, 200 do
    seen = seen + (growing.name or 0) + (named(growing) or 0)
    growing[i == 50 and "name" or "key" .. i] = 1
end
check.equal(seen, 300)

-- A traversal goes on past removed keys, and past the fields that the table holds itself.
local function total(t)
    local sum = 0
    for _, value in pairs(t) do
        sum = sum + value
    end
    return sum
end
shaped.field3, dictionary[token] = nil, nil
for _ = 1, 4 do
    check.values({76, 18, 6}, total(shaped), total(dictionary), total {1, 2, nil, x = 3})
end

-- Stores into the array's free room leave the border where the interpreter would.
local function fill(order)
    local t, lengths = {nil, nil, nil, nil, nil, nil, nil, nil}, {}
    for i, key in ipairs(order) do
        t[math.abs(key)] = key > 0 or nil
        lengths[i] = #t
    end
    return lengths
end
for _ = 1, 4 do
    local lengths = fill {3, 2, 1, 4, -4, -3, -2, -1}
    check.values({3, 4, 3, 2, 1, 0}, table.unpack(lengths, 3))
end

-- A new table has no dictionary, so none may be read before the test for one.
local function fresh(rounds, key)
    local sum = 0
    for round = 1, rounds do
        for _, value in next, {round, a = 4} do
            sum = sum + value
        end
        local t = {b = 1}
        for _ = 1, 3 do
            sum = sum + (get(round > 9 and dictionary or t, key) or 0) + (get(t, key) or 0)
        end
    end
    return sum
end
for _ = 1, 6 do
    check.equal(fresh(4, token), 26)
end
