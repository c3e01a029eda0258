-- Allocation alone gets an old object finalized, even though the heap does not grow.
local holder = {}
local finalized = false
local function make_object()
    holder.object = setmetatable({}, { __gc = function() finalized = true end })
end
make_object()
collectgarbage()
holder.object = nil

local rounds = 0
while not finalized do
    holder.filler = ("x"):rep(20000 + rounds % 2)
    rounds = rounds + 1
    assert(rounds < 100000, "2 GB were allocated without a full collection")
end
assert(#holder.filler >= 20000)
