-- lua-http compresses and restores the headers of HTTP/2.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-http", "usr/share/lua/5.1")
local hpack, headers = require "http.hpack", require "http.headers"

local encoder, decoder = hpack.new(1024), hpack.new(1024)
local hosts = generate.list(6, generate.word)
for _ = 1, 200 do
    local request = headers.new()
    request:append("cookie", "session=" .. generate.pick(hosts))
    request:append(":method", generate.pick{"GET", "GET", "POST"})
    request:append(":path", "/" .. generate.word() .. "/" .. generate.random(9999))
    request:upsert(":authority", generate.pick(hosts) .. ".org")
    request:append("referer", generate.sentence())
    for name, value in request:each() do
        encoder:add_header_indexed(name, value, true)
    end
    assert(decoder:decode_headers(encoder:render_data())):clone():get_comma_separated("cookie")
    encoder:clear_data()
end
