-- Luakit's helpers: pickling, tables and strings.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("luakit", "usr/share/luakit/lib")
corpus.define{loadstring = load}
rawset(table, "getn", rawlen)
local pickle, util = require "lousy.pickle", require "lousy.util"

for _ = 1, 200 do
    local record = generate.record()
    local copy = pickle.unpickle(pickle.pickle(record))
    util.table.isclone(util.table.clone(record.address), copy.address)
    local words = util.string.split(util.string.strip(" " .. generate.sentence()))
    util.table.hasitem(util.table.difference(util.table.join(words, record.tags), record.tags), generate.word())
    util.table.filter_array(util.table.keys(record), function(_, key) return #key > 4 end)
    util.string.dedent(("    %s\n      %s\n"):format(generate.sentence(), util.escape(generate.sentence())))
end
