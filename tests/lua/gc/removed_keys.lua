-- A removed key is not kept alive, and a traversal can go on from it across collections.
local check = require "check"

local t, alive = {}, setmetatable({}, { __mode = "k" })
local function fill()
    for i = 1, 10 do
        local key = {}
        t[key], alive[key] = i, true
        t["short" .. i], t[("long"):rep(20) .. i], t[math.maxinteger - i] = i, i, i
    end
end
local function empty()
    local sum = 0
    for key, value in pairs(t) do
        t[key] = nil
        collectgarbage()
        sum = sum + value
    end
    return sum
end

for _ = 1, 2 do
    fill()
    check.equal(empty(), 4 * 55)
    collectgarbage()
    check.equal(next(t), nil)
    check.equal(next(alive), nil)
end
