-- LuaXML parses pages, changes them, and writes them.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-luatex", "usr/share/texlive/texmf-dist/tex/luatex/luaxml")
corpus.provide{["luaxml-cssquery"] = function() return {} end}
corpus.define{unicode = {utf8 = utf8}}
local dom = require "luaxml-domobject"

local function make_element(depth)
    if depth == 0 or generate.random(4) == 1 then
        return generate.sentence() .. generate.pick{"", "", " &lt; ", "<br />", "<!-- note -->"}
    end
    local name = generate.pick{"div", "p", "span", "li"}
    local children = table.concat(generate.list(generate.random(4), make_element, depth - 1), "\n")
    return ('<%s class="%s">%s</%s>'):format(name, generate.word(), children, name)
end

for _ = 1, 40 do
    local page = dom.parse("<html><body>" .. make_element(5) .. "</body></html>")
    page:traverse_elements(function(element)
        if element:get_element_name() == "p" then
            element:set_attribute("title", element:get_text():sub(1, 9))
        end
    end)
    page:get_path("html body div")
    page:serialize()
end
