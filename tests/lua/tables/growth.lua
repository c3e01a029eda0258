-- Contents survive each change of a table's storage.
local check = require "check"

local queue, head = {name = "queue"}, 1
for tail = 1, 20000 do
    queue[tail] = {tail}
    if tail % 100 == 0 then
        while head < tail - 5 do
            check.equal(queue[head][1], head)
            queue[head], head = nil, head + 1
        end
    end
end
local left = 0
for _ in pairs(queue) do
    left = left + 1
end
check.equal(left, 7)

-- An old table gets young storage and values at every size.
local record = {}
for i = 1, 80 do
    collectgarbage("step")
    record["field" .. i], record[i] = {i}, {i}
end
collectgarbage()
for i = 1, 80 do
    check.values({i, i}, record["field" .. i][1], record[i][1])
end

local churn, long = {kept = true}, ("x"):rep(60)
for i = 1, 3000 do
    churn["key" .. i], churn[long] = i, i
    check.equal(churn[long], i)
    churn["key" .. i - 1], churn[long] = nil, nil
end
check.values({true, 3000, n = 4}, churn.kept, churn.key3000, churn.key2999, churn[long])

local items = {}
for i = 1, 500 do
    items[i] = i
end
local built = load("return {[501] = 501, x = 1, " .. table.concat(items, ",") .. "}")()
check.values({501, 250, 1}, #built, built[250], built.x)
