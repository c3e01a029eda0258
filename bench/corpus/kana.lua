-- kanaparser turns Latin letters into Japanese syllables and back.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("texlive-luatex", "usr/share/texlive/texmf-dist/tex/luatex/kanaparser")
local written
corpus.define{tex = {print = function(text) written = text end}, unicode = {utf8 = {
    gmatch = function(text) return text:gmatch(utf8.charpattern) end}}}
dofile(folder .. "kanaparser.lua")

local SYLLABLES = {"ka", "shi", "tsu", "n", "ryo", "kko", "a", "me", "i", "zu", " "}
for _ = 1, 60 do
    local text = table.concat(generate.list(12, generate.pick, SYLLABLES))
    rawget(_G, generate.pick{"toHiragana", "toKatakana"})(text)
    rawget(_G, "toLatin")(written)
end
