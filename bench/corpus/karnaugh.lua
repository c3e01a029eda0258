-- cartonaugh draws Karnaugh maps.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("texlive-science", "usr/share/texlive/texmf-dist/tex/latex/cartonaugh")
corpus.define{tex = {print = corpus.nothing, sprint = corpus.nothing}}
rawset(table, "getn", rawlen)
dofile(folder .. "cartonaugh.lua")
local maps = _G

for _ = 1, 40 do
    maps.init_cartonaught_env(4, 4, generate.pick{1, 1, 2, 4}, generate.random(2) - 1, "AB", "CD", "EF", 0)
    maps.write_to_cell(table.concat(generate.list(5, generate.random, 15), ","), "1")
    maps.autoterms "0"
    maps.manual_draw_implicant("5", generate.pick{"7", "13", "15"}, "0")
end
