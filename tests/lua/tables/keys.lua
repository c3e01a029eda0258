-- Which values are the same key, and which are none.
local check = require "check"

local t = {}
t[1.0], t[-0.0], t[2 ^ 53], t[-2 ^ 63], t[2 ^ 63], t[0.5] = "one", "zero", "big", "min", "over", "half"
check.values({"one", "zero", "big", "min"}, t[1], t[0], t[1 << 53], t[math.mininteger])
check.values({"over", "half", n = 3}, t[2 ^ 63], t[1 / 2], t[math.maxinteger])
check.equal(t[(1 << 53) + 1], nil)
for key, value in pairs(t) do
    check.equal(math.type(key), (value == "over" or value == "half") and "float" or "integer")
end

t[true], t[false], t["1"], t[print], t[t] = 1, 2, 3, 4, 5
check.values({1, 2, 3, 4, 5, "one"}, t[true], t[false], t["1"], t[print], t[t], t[1])

for length = 38, 43 do
    t[("k"):rep(length)] = length
    t[("k"):rep(length - 1) .. "k"] = t[("k"):rep(length)] + 1
    check.equal(t[("k"):rep(length)], length + 1)
end

-- Integers on both sides of the limit of unboxed ones.
local wide = {}
for step = -50, 50 do
    wide[(1 << 49) + step], wide[-(1 << 49) + step] = step, step
end
for step = -50, 50 do
    check.values({step, step}, wide[2.0 ^ 49 + step], wide[step - (1 << 49)])
end

check.values({n = 2}, t[nil], t[0 / 0])
local function store(key, value)
    t[key] = value
end
check.fails("table index is nil", store, nil, 1)
check.fails("table index is NaN", store, 0 / 0, 1)
check.fails("table index is NaN", store, 0 / 0, nil)

do -- A removed field that is stored again is seen by traversals, by heirs and by __newindex.
    local class = {[0.5] = true, flag = 1}
    local heir = setmetatable({}, {__index = class})
    local function set(target, value)
        target.flag = value
    end
    for round = 1, 20 do
        class[0.5] = nil
        set(class, nil)
        check.values({n = 2}, heir.flag, (next(class)))
        set(class, round)
        check.values({round, "flag"}, heir.flag, (next(class)))
    end
    local diverted
    set(class, nil)
    setmetatable(class, {__newindex = function(_, _, value) diverted = value end})
    set(class, 7)
    check.values({7, n = 2}, diverted, rawget(class, "flag"))
end
