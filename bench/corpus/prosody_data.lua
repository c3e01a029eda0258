-- Prosody's util modules: JSON, schemas, serialization and templates.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("prosody", "usr/lib/prosody")
corpus.provide{["util.table"] = {pack = table.pack}}
local json, schemas = require "util.json", require "util.jsonschema"
local serialization = require "util.serialization"
local render = require "util.interpolation".new("%b{}", corpus.same, {upper = string.upper})

local order = {type = "object", required = {"item"},
    properties = {item = {type = "string", minLength = 2}, quantity = {type = "integer", minimum = 1}}}
local schema = {type = "object", required = {"id", "name"}, properties = {
    id = {type = "integer"}, name = {type = "string", maxLength = 40}, active = {type = "boolean"},
    tags = {type = "array", items = {type = "string"}}, orders = {type = "array", items = order}}}

for _ = 1, 200 do
    local record = generate.record()
    schemas.validate(schema, json.decode(json.encode(record)))
    serialization.deserialize(serialization.serialize(record))
    render("{name|upper} of {address.city}: {note?none} {orders#{idx}. {item.item} }{active&yes}", record)
end
