-- Allocation and floats: a cloth of springs falls on a ball. Vectors are immutable tables with
-- operator metamethods, as in game scripts, so nearly every operation makes a temporary.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local Vector = {}
Vector.__index = Vector

local function vector(x, y, z)
    return setmetatable({x = x, y = y, z = z}, Vector)
end

function Vector.__add(a, b)
    return vector(a.x + b.x, a.y + b.y, a.z + b.z)
end

function Vector.__sub(a, b)
    return vector(a.x - b.x, a.y - b.y, a.z - b.z)
end

function Vector.__mul(a, scale)
    return vector(a.x * scale, a.y * scale, a.z * scale)
end

function Vector:length()
    return math.sqrt(self.x * self.x + self.y * self.y + self.z * self.z)
end

local SIDE, SPACING, DAMPING = 16, 0.125, 0.99
local GRAVITY = vector(0.0, -0.002, 0.0)
local ball = {centre = vector(1.0, -0.8, 1.0), radius = 0.5}

local points, springs = {}, {}
for row = 0, SIDE - 1 do
    for column = 0, SIDE - 1 do
        local position = vector(column * SPACING, 0.0, row * SPACING)
        local point = {position = position, before = position, pinned = row == 0 and column % 5 == 0}
        points[#points + 1] = point
        if column > 0 then
            springs[#springs + 1] = {point, points[#points - 1]}
        end
        if row > 0 then
            springs[#springs + 1] = {point, points[#points - SIDE]}
        end
    end
end

local function move(point, offset)
    if not point.pinned then
        point.position = point.position + offset
    end
end

local function step(wind)
    for _, point in ipairs(points) do
        local velocity = (point.position - point.before) * DAMPING
        point.before = point.position
        move(point, velocity + GRAVITY + wind)
    end
    for _ = 1, 3 do
        for _, spring in ipairs(springs) do
            local span = spring[2].position - spring[1].position
            local pull = span * (0.5 - 0.5 * SPACING / span:length())
            move(spring[1], pull)
            move(spring[2], pull * -1.0)
        end
    end
    for _, point in ipairs(points) do
        local outward = point.position - ball.centre
        local distance = outward:length()
        if distance < ball.radius then
            move(point, outward * (ball.radius / distance - 1.0))
        end
    end
end

local random = workload.generator(53)
for _ = 1, workload.rounds(60) do
    local wind = vector((random(21) - 11) * 1e-4, 0.0, random(10) * 1e-4)
    for _ = 1, 10 do
        step(wind)
    end
    workload.add(math.floor(points[#points].position:length() * 1e6))
end
workload.finish()
