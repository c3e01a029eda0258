-- Dungeon Crawl's level builder divides maps, finds their zones, and handles lists.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("crawl-common", "usr/share/crawl/dat")
local random = generate.random
corpus.define{unpack = table.unpack, crawl_require = function(path) dofile(folder .. path) end}
corpus.define{dgn = {builder_bounds = function() return 80, 70 end}, crawl = {
    random2 = function(n) return random(math.max(math.floor(n), 1)) - 1 end,
    random_range = function(low, high) return low + random(math.floor(high - low) + 1) - 1 end,
    random_real = math.random, coinflip = function() return random(2) == 1 end,
}}
for _, name in ipairs{"util", "point", "iter", "layout/zonify", "layout/omnigrid", "layout/procedural"} do
    dofile(folder .. "dlua/" .. name .. ".lua")
end
local game = _G

for _ = 1, 8 do
    local cells = game.omnigrid.subdivide(0, 0, 79, 69, {minimum_size = 6})
    local areas = game.util.map(function(cell) return (cell.x2 - cell.x1) * (cell.y2 - cell.y1) end, cells)
    game.util.join(",", game.util.keys(game.util.set(game.util.slice(areas, 1, 20))))
    game.util.random_weighted_from(corpus.same, game.util.filter(function(area) return area > 30 end, areas))
    local height = game.procedural.max(game.procedural.distance{origin = {x = random(20), y = 9}, radius = 12},
        game.procedural.box{x1 = 3, y1 = 3, x2 = 15, y2 = 12, padding = 4})
    game.zonify.map({x1 = 1, y1 = 1}, function(x, y)
        return x >= 1 and x <= 20 and y >= 1 and y <= 15 and {height = height(x, y)} or nil
    end, function(cell) return cell.height > 0.9 and "wall" or "floor" end)
end
