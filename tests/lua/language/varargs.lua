local check = require "check"

local function count(...) return select("#", ...) end
local function rest(_, ...) return ... end
local function two(...) local a, b = ... return a, b end
local function around(...) return "<", (...), ... end

for _ = 1, 4 do
    check.values({0, 1, 3}, count(), count(nil), count(nil, nil, nil))
    check.values({}, rest())
    check.values({nil, 3, nil, n = 3}, rest(1, nil, 3, nil))
    check.values({1, n = 2}, two(1))
    check.values({1, 2}, two(1, 2, 3))
    check.values({"<", n = 2}, around())
    check.values({"<", 1, 1, 2}, around(1, 2))
    check.equal(#{around(1, 2), around(1, 2)}, 5)
    check.values({"c"}, select(-1, rest("a", "b", "c")))
end

local many = {}
for i = 1, 5000 do many[i] = i end
check.equal(count(rest(around(table.unpack(many)))), 5001)
check.equal(table.pack(rest(table.unpack(many)))[4999], 5000)

check.values({2, "b"}, load("return select('#', ...), (select(2, ...))")("a", "b"))
check.fails("bad argument #1 to 'select' (index out of range)", select, -2, 1)
check.fails("too many results to unpack", table.unpack, {}, 1, 1000001)
