-- Six callers share one helper, and each brings tables of its own shape: see docs/compiler.md.
local function weight(item)
    return item.mass * item.count
end

local a, b = {mass = 1, count = 2}, {count = 3, mass = 0.5}
local c, d = {id = 1, mass = 2, count = 1}, {name = "d", mass = 1.5, count = 4}
local e, f = {tag = "e", count = 2, mass = 3}, {x = 0, y = 0, mass = 2.5, count = 2}
local shelves = {{a, a}, {b, b}, {c, c}, {d, d}, {e, e}, {f, f}}

local total = 0.0
for i = 1, tonumber(arg[1]) or 1000000 do
    local k = i % 2 + 1
    total = total + weight(shelves[1][k]) + weight(shelves[2][k]) + weight(shelves[3][k])
    total = total + weight(shelves[4][k]) + weight(shelves[5][k]) + weight(shelves[6][k])
end
print(total)
