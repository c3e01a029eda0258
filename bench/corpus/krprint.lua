-- Knot Resolver serializes and pretty-prints values.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("knot-resolver", "usr/lib/x86_64-linux-gnu/knot-resolver")
corpus.define{loadstring = load}
local printer = dofile(folder .. "krprint.lua")

for _ = 1, 60 do
    local record = generate.record()
    printer.serialize_lua(record)
    printer.pprint(record)
end
