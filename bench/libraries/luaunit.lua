-- LuaUnit (lua-unit): assertions that pass and fail on nested tables, and its pretty printer.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local luaunit = require "luaunit"

local function copy(value)
    if type(value) ~= "table" then
        return value
    end
    local new = {}
    for key, item in pairs(value) do
        new[key] = copy(item)
    end
    return new
end

local function make_case()
    local record = generate.record()
    local changed = copy(record)
    generate.pick(changed.orders).quantity = 0
    return {record = record, same = copy(record), changed = changed}
end

driver.run(150, generate.list(60, make_case), function(case)
    luaunit.assertEquals(case.record, case.same)
    luaunit.assertItemsEquals(case.record.orders, case.same.orders)
    luaunit.assertNotEquals(case.record, case.changed)
    luaunit.assertStrMatches(case.record.name, "%a+ %a+")
    luaunit.assertAlmostEquals(case.record.orders[1].price, case.same.orders[1].price + 0.001, 0.01)
    luaunit.assertErrorMsgContains("expected:", luaunit.assertEquals, case.record, case.changed)
    return luaunit.prettystr(case.record)
end)
