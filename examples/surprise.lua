-- Code compiled for integers meets a float, deoptimizes, and is compiled again.
-- Try: tvm --no-background --trace=compile,deopt examples/surprise.lua
local rounds = tonumber(arg[1]) or 2000

local function total(list)
    local sum = 0
    for i = 1, #list do
        sum = sum + list[i]
    end
    return sum
end

local readings = {}
for i = 1, 5000 do
    readings[i] = i % 17
end

for _, reading in ipairs{1, 0.5} do
    readings[2500] = reading
    local sum = 0
    for _ = 1, rounds do
        sum = sum + total(readings)
    end
    print(math.type(sum), sum)
end
