-- One hot loop, entered while it runs. Try: tvm --trace=compile examples/collatz.lua
local limit = 1000 * (tonumber(arg[1]) or 300)

local champion, record = 1, 0
for start = 1, limit do
    local n, steps = start, 0
    while n ~= 1 do
        n = n % 2 == 0 and n // 2 or 3 * n + 1
        steps = steps + 1
    end
    if steps > record then
        champion, record = start, steps
    end
end
print(("up to %d, the longest path is from %d: %d steps"):format(limit, champion, record))
