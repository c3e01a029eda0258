-- One call site with three targets, one of them common. Its row in the log has the kind `call`.
-- Try: tvm --log=shapes.csv examples/shapes.lua
local rounds = tonumber(arg[1]) or 3000

local Square, Circle, Triangle = {}, {}, {}

function Square:area()
    return self.size * self.size
end

function Circle:area()
    return math.pi * self.size * self.size / 4
end

function Triangle:area()
    return self.size * self.size / 2
end

local shapes = {}
for i = 1, 1000 do
    local class = i % 50 == 0 and Triangle or i % 10 == 0 and Circle or Square
    shapes[i] = setmetatable({size = i / 100}, {__index = class})
end

local covered = 0
for _ = 1, rounds do
    for _, shape in ipairs(shapes) do
        covered = covered + shape:area()
    end
end
print(("%.1f"):format(covered))
