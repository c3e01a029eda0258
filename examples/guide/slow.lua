-- Prices a book of orders many times over, slowly: docs/tuning.md finds out why.
local orders = require "examples.guide.orders"
local rates = {zone1 = 1.0, zone2 = 1.25, zone3 = 1.5}

local function parse(line)
    local order = {}
    for key, value in line:gmatch("(%a+)=(%S+)") do
        order[key] = value
    end
    return order
end

local function shipping(order)
    return rates["zone" .. order.zone]
end

local function cost(order)
    return order.price * order.count + shipping(order)
end

local book = {}
for i, line in ipairs(orders) do
    book[i] = parse(line)
end

local total = 0
for _ = 1, tonumber(arg[1]) or 2000 do
    for i = 1, #book do
        total = total + cost(book[i])
    end
end
print(("%.2f"):format(total))
