-- MediaWiki's libraries build HTML, edit URLs, and compute with bits in plain arithmetic.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local mw = require "scribunto"
local function load_library(name)
    corpus.define{mw_interface = {}}
    dofile(package.searchpath(name, package.path, "")).setupInterface{
        nowiki_protocols = {}, uniqPrefix = "UNIQ", uniqSuffix = "QINU"}
end
load_library "mw.html"
load_library "mw.uri"
load_library "mw.text"
local bits = require "bit32"
local word = generate.word

for _ = 1, 60 do
    local list = mw.html.create "table":addClass "wikitable":css("width", "50%")
    for _, order in ipairs(generate.record().orders) do
        local link = mw.uri.new(("https://%s.org/w/%s?a=%s"):format(word(), word(), word())):extend{item = order.item}
        list:tag "tr":attr("id", order.item):tag "td":wikitext(mw.text.nowiki(tostring(link))):done()
            :tag "td":attr{class = "number"}:wikitext(bits.bxor(bits.lshift(order.quantity, 3), 0x5a5a))
    end
    mw.text.listToText(mw.text.split(mw.text.trim(tostring(list)), "><", true), ", ", " and ")
end
