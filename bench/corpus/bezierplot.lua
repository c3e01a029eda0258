-- bezierplot approximates the graphs of functions by Bezier splines.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"

local folder = corpus.use("texlive-luatex", "usr/share/texlive/texmf-dist/tex/lualatex/bezierplot")
corpus.define{arg = {}}
dofile(folder .. "bezierplot.lua")
for _, formula in ipairs{"x^3-2*x", "sin(x)*x", "exp(-x^2)", "1/(x-1)", "sqrt(x)"} do
    rawget(_G, "bezierplot")(formula, "-4", "4", "-5", "5", "0", "tikz")
end
