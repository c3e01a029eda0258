-- luamesh makes Delaunay triangulations and Voronoi diagrams.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-pictures", "usr/share/texlive/texmf-dist/scripts/luamesh")
require "luamesh"

for _ = 1, 3 do
    local points = generate.list(70, function()
        return {x = generate.random(100000) / 1000, y = generate.random(100000) / 1000}
    end)
    rawget(_G, "buildVoronoi")(points, rawget(_G, "BowyerWatson")(points, "none"))
end
