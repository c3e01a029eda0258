-- Penlight's other modules: lists, sets, arrays, dates, templates, strings and tables of data.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-penlight", "usr/share/lua/5.1")
corpus.provide{lfs = {}}
local List, Set, OrderedMap = require "pl.List", require "pl.Set", require "pl.OrderedMap"
local array2d, seq, stringx = require "pl.array2d", require "pl.seq", require "pl.stringx"
local data, config, template = require "pl.data", require "pl.config", require "pl.template"
local stringio, permute = require "pl.stringio", require "pl.permute"
local word, random = generate.word, generate.random

for _ = 1, 40 do
    local words = List(stringx.split(generate.sentence() .. " " .. generate.sentence()))
    local counts, rows, settings = OrderedMap(), {"name,size,weight"}, {"[main]"}
    for i, name in ipairs(words:map(stringx.title):sorted():slice(2, -1)) do
        counts:set(name, i)
        rows[#rows + 1] = ("%s,%d,%g"):format(stringx.strip(name, "."), random(100), random(999) / 8)
        settings[#settings + 1] = ("%s = %s"):format(word(), generate.pick{word(), random(99), "a, b"})
    end
    Set.values(Set(words) * Set(counts:keys()) + Set{word()})
    data.read(stringio.open(table.concat(rows, "\n"))):copy_select "name,size where size > 30"
    config.read(stringio.open(table.concat(settings, "\n")))
    template.substitute("# for _, w in ipairs(words) do\n<li>$(w)</li>\n# end\n", {words = words, ipairs = ipairs})
    array2d.reduce2("+", "*", array2d.map("-", array2d.new(6, 5, function(i, j) return i * j end), 1))
    seq.copy(seq.unique(seq.map(string.len, seq.list(words))))
    stringx.wrap(words:concat " ", 30)
    for _ in permute.order_iter{1, 2, 3, 4} do
        stringx.count(word(), "a")
    end
end
