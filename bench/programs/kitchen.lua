-- Coroutines: a simulated restaurant. Guests and cooks are processes that sleep, and meet through
-- queues. Long- and short-lived coroutines, yields through pcall, and a generator.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local random = workload.generator(101)

-- The agenda holds, for each future minute, the processes that wake then.
local now, agenda, pending = 0, {}, 0

local function wake(process, delay)
    local minute = agenda[now + delay]
    if not minute then
        minute = {}
        agenda[now + delay] = minute
    end
    minute[#minute + 1], pending = process, pending + 1
end

local function spawn(body)
    wake(coroutine.create(body), 0)
end

local function sleep(minutes)
    wake(coroutine.running(), minutes)
    coroutine.yield()
end

local function simulate()
    while pending > 0 do
        for _, process in ipairs(agenda[now] or {}) do
            pending = pending - 1
            assert(coroutine.resume(process))
        end
        agenda[now], now = nil, now + 1
    end
end

local Queue = {}
Queue.__index = Queue

local function new_queue()
    return setmetatable({items = {}, waiting = {}}, Queue)
end

function Queue:put(item)
    table.insert(self.items, item)
    if #self.waiting > 0 then
        wake(table.remove(self.waiting, 1), 0)
    end
end

function Queue:take()
    while #self.items == 0 do
        table.insert(self.waiting, (coroutine.running()))
        coroutine.yield()
    end
    return table.remove(self.items, 1)
end

-- A recipe is a number of minutes or a list of recipes.
local MENU = {{1, {2, 1}}, {{1, 1}, {3, {1, 2}}, 1}, {2}, {1, {1, {1, {1}}}}}

local function steps(recipe)
    local function walk(part)
        if type(part) == "number" then
            coroutine.yield(part)
        else
            for _, inner in ipairs(part) do
                walk(inner)
            end
        end
    end
    return coroutine.wrap(function() walk(recipe) end)
end

local function prepare(recipe)
    for minutes in steps(recipe) do
        sleep(minutes)
        if random(40) == 1 then
            error("burnt", 0)
        end
    end
end

local function cook(orders)
    while true do
        local order = orders:take()
        order.reply:put((pcall(prepare, order.recipe)))
    end
end

local function dine(orders)
    local arrival, reply = now, new_queue()
    for _ = 1, random(3) do
        repeat
            orders:put{recipe = MENU[random(#MENU)], reply = reply}
        until reply:take()
        sleep(random(15))
    end
    workload.add(now - arrival)
end

for _ = 1, workload.rounds(90) do
    local orders = new_queue()
    for _ = 1, 16 do
        spawn(function() cook(orders) end)
    end
    spawn(function()
        for _ = 1, 1000 do
            spawn(function() dine(orders) end)
            sleep(random(3) - 1)
        end
    end)
    simulate()
end
workload.finish()
