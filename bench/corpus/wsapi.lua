-- WSAPI reads requests with forms and cookies, and writes responses.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-wsapi", "usr/share/lua/5.1")
local request, response = require "wsapi.request", require "wsapi.response"
local word = generate.word

local function make_field()
    return word() .. "=" .. generate.sentence():gsub(" ", generate.pick{"+", "%%20"})
end

local function make_part()
    return ('--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'):format(word(), generate.sentence())
end

for _ = 1, 300 do
    local is_upload = generate.random(4) == 1
    local body = is_upload and table.concat(generate.list(3, make_part)) .. "--b--\r\n" or make_field()
    local incoming = request.new{
        REQUEST_METHOD = "POST", SCRIPT_NAME = "/app", PATH_INFO = "/" .. word(), HTTP_COOKIE = "id=7; theme=dark",
        QUERY_STRING = table.concat(generate.list(generate.random(4), make_field), "&"), CONTENT_LENGTH = #body,
        CONTENT_TYPE = is_upload and "multipart/form-data; boundary=b" or "application/x-www-form-urlencoded",
        input = {read = function() return body end},
    }
    local outgoing = response.new()
    outgoing:set_cookie("theme", {value = incoming.cookies.theme, path = "/"})
    outgoing:write("<a href='", incoming:link("/next", incoming.GET), "'>", {word(), word()})
    select(3, outgoing:finish())()
end
