-- WorldEdit builds shapes of voxels, and changes regions.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("minetest-mod-worldedit", "usr/share/games/minetest/mods/worldedit/worldedit")
local names, world = {}, {}
local meta = {to_table = corpus.nothing, from_table = corpus.nothing}
local function place(position)
    return ("%g %g %g"):format(position.x, position.y, position.z)
end
function world.add_node(_, position, node) names[place(position)] = node.name end
function world.remove_node(_, position) names[place(position)] = nil end
function world.get_node(_, position) return {name = names[place(position)] or "air", param1 = 0, param2 = 0} end
function world.get_meta() return meta end
local worldedit = {}
corpus.define{worldedit = worldedit, minetest = {env = world, registered_nodes = {stone = {}, sand = {}}}}
dofile(folder .. "manipulations.lua")
dofile(folder .. "primitives.lua")

local function make_position()
    return {x = generate.random(16), y = generate.random(16), z = generate.random(16)}
end

for _ = 1, 10 do
    local axis, size = generate.pick{"x", "y", "z"}, 2 + generate.random(5)
    worldedit[generate.pick{"sphere", "hollow_sphere", "dome", "pyramid"}](make_position(), size, "stone")
    worldedit[generate.pick{"cylinder", "hollow_cylinder"}](make_position(), axis, 6, size, "wood")
    worldedit.replace(make_position(), make_position(), "stone", "sand")
    worldedit[generate.pick{"copy", "move"}](make_position(), make_position(), axis, size)
    worldedit.flip(make_position(), make_position(), axis)
end
