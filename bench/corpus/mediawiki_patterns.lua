-- MediaWiki's ustring matches patterns against Unicode text, and normalizes it.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local generate = require "generate"

local ustring = require "scribunto".ustring

for _ = 1, 60 do
    local text = generate.sentence() .. " Žluťoučký " .. generate.random(9999) .. " café " .. generate.sentence()
    ustring.gsub(text, "(%a+) (%d+)", "%2 %1")
    ustring.find(text, "[éý]%s-(%u)")
    for word in ustring.gmatch(text, "%w+") do
        ustring.upper(ustring.sub(word, 1, 1))
    end
    ustring.toNFC(ustring.toNFD(text))
end
