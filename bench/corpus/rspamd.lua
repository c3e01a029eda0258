-- Rspamd's Lua library: tableshape checks records, and fun chains iterators.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("rspamd", "usr/share/rspamd/lualib")
corpus.provide{rspamd_text = {}}
local types, fun = require "tableshape".types, require "fun"

local order = types.shape{item = types.pattern "^%a+$", quantity = types.range(1, 20), price = types.number}
local shape = types.shape{
    id = types.integer, name = types.string / string.upper, active = types.boolean, balance = types.number,
    tags = types.array_of(types.string), address = types.map_of(types.string, types.string + types.number),
    orders = types.array_of(order), note = types.string:is_optional(),
}
for _ = 1, 30 do
    local records = generate.list(10, generate.record)
    fun.each(function(record) shape:transform(record) end, records)
    fun.iter(records):filter(function(record) return record.active end)
        :map(function(record) return record.balance end):take(5):foldl(fun.operator.add, 0)
    fun.totable(fun.chain(fun.range(10), fun.zip(fun.range(5), records[1].name)))
    fun.any(function(tag) return #tag > 8 end, fun.drop(1, records[2].tags))
end
