-- Moses (lua-moses): chained collection operations and function combinators.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local moses = require "moses"

local function cost(order)
    return order.quantity * order.price
end

local function add(a, b)
    return a + b
end

local function by_balance(a, b)
    if a.balance ~= b.balance then
        return a.balance < b.balance
    end
    return a.id < b.id
end

-- Functions that gather results through pairs have no fixed order, so those results are sorted.
driver.run(90, generate.list(12, generate.list, 60, generate.record), function(records)
    local spent = moses.compose(
        moses.bind2(moses.reduce, add),
        moses.bind2(moses.map, cost),
        moses.property("orders"))
    local active = moses.select(records, function(record) return record.active end)
    return {
        total = moses.chain(active):map(function(record) return spent(record) end):sum():value(),
        tags = moses.chain(records):pluck("tags"):flatten():unique():sort():value(),
        floors = moses.countBy(records, function(record) return "floor " .. record.address.floor end),
        poorest = moses.chain(moses.clone(active)):sort(by_balance):first(5):pluck("id"):sort():value(),
        names = moses.zip(moses.range(1, 10), moses.sort(moses.pluck(records, "name"))),
        equal = moses.isEqual(records[1], moses.clone(records[1])),
    }
end)
