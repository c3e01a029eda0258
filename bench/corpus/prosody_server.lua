-- Prosody's util modules: stanzas, events, caches, timers and buffers.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("prosody", "usr/lib/prosody")
corpus.provide{["util.table"] = {pack = table.pack, create = function() return {} end},
    ["util.encodings"] = {utf8 = {valid = utf8.len}}}
local stanzas, sets = require "util.stanza", require "util.set"
local cache, timers = require "util.cache".new(60), require "util.indexedbheap".create()
local events, routes = require "util.events".new(), require "util.multitable".new()
local buffer = require "util.dbuffer".new()

local users = generate.list(100, generate.word)
for priority = 1, 4 do
    events.add_handler("message", function(stanza) return stanza:get_child("x", "urn:" .. priority) end, priority)
end
for id = 1, 600 do
    local from, to = generate.pick(users), generate.pick(users)
    local stanza = stanzas.message({from = from, to = to, type = "chat"}, generate.sentence())
        :tag("x", {xmlns = "urn:" .. generate.random(8)}):text_tag("thread", generate.word()):up()
    events.fire_event("message", stanzas.clone(stanza))
    buffer:write(tostring(stanzas.reply(stanza):body(stanza:get_child_text("body"))))
    buffer:read(generate.random(250))
    cache:set(from, cache:get(to) or stanza)
    routes:set(from, to, id)
    routes:search(from, nil)
    timers:insert(stanza, generate.random(1000), id)
    if id > 100 then
        timers:pop()
    end
    sets.union(sets.new(generate.list(4, generate.pick, users)), sets.new{from, to}):contains(from)
end
