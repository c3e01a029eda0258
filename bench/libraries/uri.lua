-- lua-uri: parses, normalizes, resolves and edits URIs. Nothing is fetched.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"

local URI = require "uri"

local word, pick = generate.word, generate.pick

local function make_segment()
    return pick{word(), word(), word() .. "%7e" .. word(), "..", ".", "a%20b"}
end

local function make_path()
    return table.concat(generate.list(generate.random(5), make_segment), "/")
end

local function make_link()
    local base = ("%s://%s.EXAMPLE%s/%s%s"):format(pick{"http", "HTTPS", "http", "rtsp"}, word(),
        pick{"", ":80", ":8080"}, make_path(), pick{"", "?" .. word() .. "=" .. word()})
    return {base = base, target = make_path() .. pick{"", "#" .. word()}, query = word() .. " " .. word()}
end

driver.run(180, generate.list(250, make_link), function(link)
    local base = assert(URI:new(link.base))
    local target = assert(URI:new(link.target, base))
    local resolved = tostring(target)
    target:query(link.query)
    target:relativize(base)
    return {tostring(base), base:host(), base:port(), resolved, tostring(target)}
end)
