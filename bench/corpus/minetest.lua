-- Minetest's built-in helpers: vectors, serialization, dumps and text.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("minetest-data", "usr/share/games/minetest/builtin/common")
local core, vector = {}, {metatable = {}}
corpus.define{core = core, vector = vector, unpack = table.unpack, loadstring = load, setfenv = corpus.nothing}
rawset(math, "atan2", math.atan)
for _, name in ipairs{"vector", "misc_helpers", "serialize"} do
    dofile(folder .. name .. ".lua")
end

local function make_position()
    return vector.new(generate.random(200) - 100, generate.random(60) / 4, generate.random(200) - 100)
end

for _ = 1, 200 do
    local record, from, to = generate.record(), make_position(), make_position()
    core.deserialize(core.serialize(rawget(table, "copy")(record)))
    rawget(_G, "dump")(record)
    core.wrap_text(generate.sentence() .. " " .. generate.sentence(), 30)
    for step = 1, 5 do
        local position = vector.round(vector.add(from, vector.multiply(vector.direction(from, to), step)))
        vector.equals(core.string_to_pos(core.pos_to_string(position)), to)
        vector.sort(position, vector.rotate_around_axis(to, from, 0.5))
    end
end
