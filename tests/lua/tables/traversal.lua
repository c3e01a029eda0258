-- A traversal sees each key once, whatever it clears or overwrites on the way.
local check = require "check"

local function mixed(count)
    local t = {}
    for i = 1, count do
        t[i], t["k" .. i], t[i + 0.5], t[{}], t[("l"):rep(50) .. i], t[i << 50] = i, i, i, i, i, i
    end
    return t
end

for _, count in ipairs {1, 5, 100} do
    local t, sum = mixed(count), 0
    for key, value in pairs(t) do
        t[key] = value * 2
    end
    local key, value = next(t)
    while key ~= nil do
        sum = sum + value
        t[key] = nil
        if count < 100 then
            collectgarbage()
        end
        key, value = next(t, key)
    end
    check.equal(sum, 6 * count * (count + 1))
    check.equal(next(t), nil)
    t.k1 = true
    check.values({"k1", true}, next(t))
end

-- Becoming a class in mid-traversal changes how a table is stored.
local class, seen = {10, 20, a = 1, b = 2, c = 3, d = 4}, 0
for key, value in pairs(class) do
    check.equal(setmetatable({}, {__index = class})[key], value)
    seen = seen + 1
end
check.equal(seen, 6)

-- A work list, drained through next(t).
local pending, done = {[{}] = 10}, 0
while next(pending) do
    local job, depth = next(pending)
    pending[job], done = nil, done + 1
    if depth > 0 then
        pending[{}], pending[{}] = depth - 1, depth - 1
    end
end
check.equal(done, 2047)

check.fails("invalid key", next, {a = 1}, "b")
check.fails("invalid key", next, mixed(1), {})
