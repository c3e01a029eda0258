-- markdown.lua (lua-markdown): renders documents as HTML.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"

local word, sentence, pick, list = generate.word, generate.sentence, generate.pick, generate.list

-- The module is written for Lua 5.1. It gets an environment of its own in place of setfenv.
local environment = {arg = false, setfenv = function() end, unpack = table.unpack or unpack}
environment._G = setmetatable(environment, {__index = _G})
local markdown = assert(loadfile(assert(package.searchpath("markdown", package.path)), "t", environment))()

local function make_span()
    return pick{"%s", "%s", "%s", "*%s*", "**%s**", "`%s`", "[%s](/docs/page.html)", "[%s][home]", "%s & <b>co</b>"}
        :format(sentence())
end

local function make_lines(prefix)
    return prefix .. table.concat(list(1 + generate.random(3), make_span), "\n" .. prefix)
end

local function make_block()
    local kind = generate.random(10)
    if kind <= 2 then
        return kind == 1 and "## " .. sentence() or word() .. "\n======"
    end
    return make_lines(pick{"", "", "", "* ", "1. ", "> ", "    "})
end

local function make_document()
    return table.concat(list(15, make_block), "\n\n") .. '\n\n[home]: /index.html "Home"\n'
end

driver.run(55, list(5, make_document), markdown)
