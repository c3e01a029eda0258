-- Lmod's tools: tables in columns, versions, JSON, serialization and base 64.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lmod", "usr/share/lmod/8.6.19/tools")
corpus.use("lmod", "usr/share/lmod/8.6.19/libexec")
corpus.provide{posix = {}, lfs = {}, TermWidth = true, strict = true, lmod_system_execute = true}
corpus.define{TermWidth = function() return 100 end}
require "parseVersion"
require "serializeTbl"
local columns, beautiful = require "ColumnTable", require "BeautifulTbl"
local json, base64 = require "json", require "base64"
local random = generate.random

local function make_version()
    return ("%d.%d%s"):format(random(12), random(30), generate.pick{"", ".0", ".4", "-rc1", "b2"})
end

for _ = 1, 40 do
    local rows = generate.list(25, function() return {generate.word(), make_version(), "(D)"} end)
    for _, row in ipairs(rows) do
        rawget(_G, "parseVersion")(row[2])
        rawget(_G, "path_regularize")(rawget(_G, "pathJoin")("/opt", row[1], "..", row[2]))
    end
    columns:new{tbl = rows, gap = 2, width = 100}:build_tbl()
    beautiful:new{tbl = rows, justify = "lrl"}:build_tbl()
    local record = generate.record()
    json.decode(json.encode(record))
    rawget(_G, "serializeTbl"){name = "record", value = record, indent = true}
    base64.decode64(base64.encode64(generate.word()))
end
