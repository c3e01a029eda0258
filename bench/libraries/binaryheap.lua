-- binaryheap (lua-binaryheap): a heap sort, and a timer queue whose entries move and are cancelled.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local binaryheap = require "binaryheap"

driver.run(80, generate.list(4, generate.list, 1000, generate.random, 1000000), function(times)
    local plain, timers = binaryheap.maxHeap(), binaryheap.minUnique()
    for id, time in ipairs(times) do
        plain:insert(time)
        timers:insert(time, id)
        if id % 3 == 0 then
            timers:update(id - 1, time + times[id - 2])
        elseif id % 12 == 4 then
            timers:remove(id - 3)
        end
    end
    local sorted, fired = {}, {}
    while plain:size() > 0 do
        sorted[#sorted + 1] = plain:pop()
    end
    while timers:peek() do
        fired[#fired + 1] = timers:pop()
    end
    return {sorted, fired}
end)
