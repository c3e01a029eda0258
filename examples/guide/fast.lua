-- slow.lua, with the changes that docs/tuning.md arrives at.
local orders = require "examples.guide.orders"
local rates = {1.0, 1.25, 1.5}

local function parse(line)
    local fields = {}
    for key, value in line:gmatch("(%a+)=(%S+)") do
        fields[key] = tonumber(value)
    end
    return {price = fields.price, count = fields.count, zone = fields.zone}
end

local function shipping(order)
    return rates[order.zone]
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
