-- luassert (lua-luassert, lua-say): chained assertions, spies and argument matchers.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local expect = require "luassert"
local match = require "luassert.match"
local spy = require "luassert.spy"
local util = require "luassert.util"

driver.run(100, generate.list(50, generate.record), function(record)
    local twin = util.deepcopy(record)
    expect.are.same(record, twin)
    expect.are_not.equal(record, twin)
    expect.is_string(record.name)
    expect.is.near(record.balance, twin.balance + 0.5, 1)
    expect.has.errors(function() return record.missing.field end)

    local bill = spy.new(function(order) return order.quantity * order.price end)
    local total = 0
    for _, order in ipairs(record.orders) do
        total = total + bill(order, record.name)
    end
    expect.spy(bill).was.called(#record.orders)
    expect.spy(bill).was.called_with(twin.orders[1], match.is_string())

    twin.address.floor = 0
    return {total, pcall(expect.is.unique, record.tags) == true, (pcall(expect.are.same, record, twin))}
end)
