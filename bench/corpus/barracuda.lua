-- barracuda draws barcodes as SVG.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-luatex", "usr/share/texlive/texmf-dist/scripts/barracuda")
local barracuda = require "barracuda"

local output = os.tmpname()
for _ = 1, 40 do
    barracuda:save("code128", generate.word() .. generate.random(10000000), output)
    barracuda:save("code39", generate.word():upper() .. generate.random(999), output)
    barracuda:save("i2of5", 10000000 + generate.random(80000000), output)
    barracuda:save("ean-13", "8006194056290", output)
end
os.remove(output)
os.remove(output .. ".svg")
