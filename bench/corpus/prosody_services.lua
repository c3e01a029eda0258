-- Prosody's util modules: publishing, forms, promises, metrics and formats.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("prosody", "usr/lib/prosody")
local prepare = {nodeprep = string.lower, nameprep = string.lower, resourceprep = corpus.same}
corpus.provide{
    ["util.table"] = {pack = table.pack, create = function() return {} end},
    ["util.encodings"] = {utf8 = {valid = utf8.len}, stringprep = prepare},
    ["util.time"] = {now = function() return 1 end, monotonic = function() return 1 end},
    ["util.id"] = {short = generate.word, medium = generate.word},
}
local promise, array, iterators = require "util.promise", require "util.array", require "util.iterators"
local jid, format, mapper = require "util.jid", require "util.format".format, require "util.datamapper"
local service = require "util.pubsub".new{autocreate_on_publish = true, autocreate_on_subscribe = true}
local registry = require "util.statistics".new().metric_registry
local sizes = registry:histogram("size", "bytes", "Sizes", {"node"}, {buckets = {20, 40, 60, 80}})
local form = require "util.dataforms".new{
    {name = "name", type = "text-single", required = true}, {name = "active", type = "boolean"},
    {name = "tags", type = "list-multi"}, {name = "owner", type = "jid-single"},
}
local schema = {type = "object", xml = {name = "user", namespace = "urn:users"}, properties = {
    id = {type = "integer", xml = {attribute = true}}, name = {type = "string"}, active = {type = "boolean"},
    tags = {type = "array", items = {type = "string", xml = {name = "tag"}}}}}

local nodes, users = generate.list(6, generate.word), generate.list(20, generate.word)
for id = 1, 200 do
    local record, node = generate.record(), generate.pick(nodes)
    record.owner = jid.prep(generate.pick(users) .. "@Example.org" .. generate.pick{"", "/home"})
    service:add_subscription(node, true, jid.bare(record.owner))
    service:publish(node, true, tostring(id), mapper.parse(schema, mapper.unparse(schema, record)))
    service:get_items(node, true)
    form:data(form:form(record, "submit"))
    sizes:with_labels(node):sample(#format("%s sent %q to %d: %s", record.owner, node, id, record.note))
    promise.all{promise.resolve(id), promise.new(function(resolve) resolve(node) end)}:next(corpus.same):catch(error)
    array.collect(iterators.keys(record)):sort():filter(function(key) return #key > 2 end):map(string.upper):concat ","
end
registry:render()
