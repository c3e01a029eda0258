-- The awesome window manager's helpers: rectangles, matrices, layouts and sorting.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("awesome", "usr/share/awesome/lib")
corpus.provide{lgi = {cairo = {}}}
local rectangles, matrix = require "gears.geometry".rectangle, require "gears.matrix"
local tables, strings = require "gears.table", require "gears.string"
local topological = require "gears.sort.topological"
local fair, spiral = require "awful.layout.suit.fair", require "awful.layout.suit.spiral"
local random = generate.random

local function make_window()
    return {x = random(1500), y = random(900), width = 50 + random(400), height = 50 + random(300)}
end

for _ = 1, 60 do
    local windows, screen = generate.list(2 + random(8), make_window), {x = 0, y = 0, width = 1920, height = 1200}
    local free, order = {tables.clone(screen)}, topological.topological()
    for i, window in ipairs(windows) do
        free = rectangles.area_remove(free, window)
        rectangles.get_in_direction(generate.pick{"up", "down", "left", "right"}, windows, window)
        rectangles.get_closest_by_coord(windows, random(1920), random(1200))
        matrix.create_rotate(i):translate(window.x, window.y):invert():transform_rectangle(0, 0, 40, 30)
        order:append(i + 1, {random(i)})
    end
    order:sort()
    generate.pick{fair, fair.horizontal, spiral}.arrange{workarea = screen, clients = windows, geometries = {}}
    tables.hasitem(tables.keys(tables.join(generate.record(), screen)), "name")
    strings.split(strings.linewrap(generate.sentence(), 20), "\n")
end
