-- The count follows objects of every size up and down, and only grows while the collector is stopped.
local check = require "check"

local holder = {}
local function hold(size, copies)
    for i = 1, copies do
        holder[i] = ("x"):rep(size)
    end
end
local function drop()
    for i = 1, 1000 do
        holder[i] = false
    end
end

drop()
for _, size in ipairs({ 100, 1000, 5000, 100000, 3000000 }) do
    local copies = math.min(1000, 6000000 // size)
    local kilobytes = size * copies / 1024
    collectgarbage()
    local before = collectgarbage("count")
    hold(size, copies)
    collectgarbage()
    local growth = collectgarbage("count") - before
    check.equal(#holder[copies], size)
    assert(growth > 0.9 * kilobytes and growth < 1.5 * kilobytes, growth)
    drop()
    collectgarbage()
    assert(collectgarbage("count") - before < 0.1 * kilobytes)
end

collectgarbage("stop")
check.equal(collectgarbage("isrunning"), false)
local before = collectgarbage("count")
for _ = 1, 20 do
    hold(1 << 20, 1)
end
assert(collectgarbage("count") - before >= 20 * 1024)
collectgarbage("restart")
check.equal(collectgarbage("isrunning"), true)
