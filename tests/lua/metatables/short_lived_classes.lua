-- Classes that come and go never answer for each other.
local check = require "check"

local survivors = {}
for i = 1, 4000 do
    local outer = setmetatable({depth = i}, {__index = {root = -i}})
    local inner = setmetatable({}, {__index = outer})
    check.values({i, -i}, inner.depth, inner.root)
    outer.root = 0
    check.equal(inner.root, 0)
    if i % 100 == 0 then
        getmetatable(inner).__index = {depth = "kept " .. i}
        survivors[i] = inner
        collectgarbage()
    end
end
for i, survivor in pairs(survivors) do
    check.values({"kept " .. i, n = 2}, survivor.depth, survivor.root)
end

local scope = {bottom = true}
for _ = 1, 200 do
    scope = setmetatable({}, {__index = scope})
    check.values({true, n = 2}, scope.bottom, scope.missing)
end

local function weakly_inheriting()
    local class = setmetatable({method = {}}, {__mode = "v"})
    return setmetatable({}, {__index = class}), class.method
end
local holder = {weakly_inheriting()}
check.equal(holder[1].method, holder[2])
holder[2] = nil
collectgarbage()
check.equal(holder[1].method, nil)
