-- lua-uca sorts words by the Unicode collation algorithm.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-luatex", "usr/share/texlive/texmf-dist/scripts/lua-uca")
table.insert(package.searchers, function(name)
    local inner = name:match "^lua%-uca%.(.*)"
    return inner and function() return require(inner) end
end)
corpus.provide{["lua-uni-normalize"] = {NFC = corpus.same, NFD = corpus.same}}
local collator = require "lua-uca-collator".new(require "lua-uca-ducet")
require "lua-uca-languages".cs(collator)

local words = generate.list(1500, function()
    return generate.pick{"", "", "Ch", "č", "É", "ž"} .. generate.word()
end)
table.sort(words, function(a, b) return collator:compare_strings(a, b) end)
