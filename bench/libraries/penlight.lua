-- Penlight (lua-penlight): its lexer, XML parser, pretty printer and table functions.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local lexer = require "pl.lexer"
local pretty = require "pl.pretty"
local tablex = require "pl.tablex"
local xml = require "pl.xml"

local function to_xml(record)
    local parts = {("<customer id='%d' name='%s'>"):format(record.id, record.name)}
    for _, order in ipairs(record.orders) do
        parts[#parts + 1] = ("  <order quantity='%d'>%s &amp; co</order>"):format(order.quantity, order.item)
    end
    return table.concat(parts, "\n") .. "\n</customer>"
end

local function make_input()
    local records = generate.list(12, generate.record)
    local document = "<customers>" .. table.concat(tablex.imap(to_xml, records)) .. "</customers>"
    return {source = generate.lua_module(1), records = records, document = document}
end

driver.run(80, generate.list(6, make_input), function(input)
    local kinds = {}
    for kind in lexer.lua(input.source) do
        kinds[#kinds + 1] = kind
    end

    local orders = {}
    for i, order in ipairs(xml.parse(input.document, false, true):get_elements_with_name("order")) do
        orders[i] = order.attr.quantity .. " " .. order:get_text()
    end

    local reread = assert(pretty.read(pretty.write(input.records)))
    assert(tablex.deepcompare(tablex.deepcopy(input.records), reread))
    local balances = tablex.imap(function(record) return record.balance end, reread)
    return {tablex.count_map(kinds), orders, tablex.reduce("+", balances)}
end)
