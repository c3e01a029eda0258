-- LuaSocket's modules in Lua: URLs and filter chains.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-socket", "usr/share/lua/5.1")
corpus.provide{socket = {}}
local url, ltn12 = require "socket.url", require "ltn12"
local word = generate.word

for _ = 1, 300 do
    local base = ("http://%s%s.org%s/%s/%s%s"):format(generate.pick{"", "", "me:pw@"}, word(),
        generate.pick{"", ":8080"}, word(), word(), generate.pick{"", "?q=1", "#top"})
    local parts = url.parse(url.absolute(base, generate.pick{"../", "./", "/", ""} .. word()))
    parts.path = url.build_path(url.parse_path(parts.path))
    url.unescape(url.escape(url.build(parts)))
    local shout = ltn12.filter.chain(function(text) return text and text:upper() end, corpus.same)
    local source = ltn12.source.cat(ltn12.source.table(generate.list(4, word)), ltn12.source.string(base))
    ltn12.pump.all(ltn12.source.chain(source, shout), (ltn12.sink.table{}))
end
