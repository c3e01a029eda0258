-- A suspended coroutine keeps its locals alive, and is collected like any other object.
local check = require "check"

local alive = setmetatable({}, { __mode = "k" })
local holder = {}
local function keep()
    for round = 1, math.huge do
        local object = { round }
        alive[object] = true
        coroutine.yield()
        check.equal(object[1], round)
    end
end
local function start()
    holder.resume = coroutine.wrap(keep)
end
local function step()
    holder.resume()
    collectgarbage("step", 0)
    assert(next(alive))
end

start()
for _ = 1, 10 do
    step()
end
holder.resume = nil
collectgarbage()
check.equal(next(alive), nil)
