-- Lays out random graphs with PGF's graph drawing library.
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-pictures", "usr/share/texlive/texmf-dist/tex/generic/pgf/graphdrawing/lua")
corpus.define{tex = {init_rand = math.randomseed, uniform_rand = function(n) return math.random(n) - 1 end}}
require "pgf"
require "pgf.gd"
local display = require "pgf.gd.interface.InterfaceToDisplay"
local Path = require "pgf.gd.model.Path"
display.bind(require "pgf.gd.bindings.Binding")
for _, library in ipairs{"trees", "layered", "force", "circular", "planar", "phylogenetics", "force.jedi"} do
    require("pgf.gd." .. library .. ".library")
end

-- A random tree, with `extra_edges` more.
return function(algorithm, vertices, extra_edges)
    display.pushOption(algorithm, nil, 1)
    display.beginGraphDrawingScope(1)
    display.pushLayout(2)
    for vertex = 1, vertices do
        local outline = Path.new{"moveto", -5, -4, "lineto", 5, -4, "lineto", 5, 4, "lineto", -5, 4, "closepath"}
        display.createVertex("v" .. vertex, "rectangle", outline, 2)
        if vertex > 1 then
            display.createEdge("v" .. generate.random(vertex - 1), "v" .. vertex, "->", 2)
        end
    end
    for _ = 1, extra_edges do
        local from = generate.random(vertices - 1)
        display.createEdge("v" .. from, "v" .. from + generate.random(vertices - from), "->", 2)
    end
    display.runGraphDrawingAlgorithm()
    display.renderGraph()
    display.endGraphDrawingScope()
end
