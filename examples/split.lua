-- Spends 70% of its time in `seven` and 30% in `three`, which are both inlined into one loop. Each
-- step waits for the one before it, so all steps take equally long: see docs/profiling.md.
local sqrt = math.sqrt

local function seven(x)
    x = sqrt(sqrt(sqrt(x + 2) + 2) + 2)
    return sqrt(sqrt(sqrt(sqrt(x + 2) + 2) + 2) + 2)
end

local function three(x)
    return sqrt(sqrt(sqrt(x + 2) + 2) + 2)
end

local x = 0.5
for _ = 1, 1000000 * (tonumber(arg[1]) or 10) do
    x = three(seven(x))
end
print(("%.6f"):format(x))
