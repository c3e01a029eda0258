local check = require "check"

-- Every operation gives the same on a table and on a proxy for one.
local function proxy(items)
    return setmetatable({}, {__index = items, __newindex = items, __len = function() return #items end})
end

for _, wrap in ipairs{assert, proxy} do
    local list = wrap({})
    for i = 1, 9 do
        table.insert(list, (i + 1) // 2, i)
    end
    check.equal(table.concat(list), "246897531")
    table.insert(list, "z")
    check.values({2, 9, "z"}, table.remove(list, 1), table.remove(list, 4), table.remove(list))
    check.equal(table.concat(list, ", ", 2, 4), "6, 8, 7")
    check.equal(#list, 7)
    check.equal(table.remove(list, 8), nil)
    check.fails("position out of bounds", table.insert, list, 9, 0)
    check.fails("position out of bounds", table.remove, list, 9)

    check.equal(table.concat(table.move(wrap({1, 2, 3, 4}), 1, 3, 2)), "1123")
    check.equal(table.concat(table.move(wrap({1, 2, 3, 4}), 2, 4, 1)), "2344")
    check.equal(table.concat(table.move(wrap({1, 2, 3}), 1, 3, 3)), "12123")
    check.equal(table.concat(table.move(wrap({1, 2}), 1, 2, 2, wrap({7, 8, 9}))), "712")
    check.equal(#table.move(wrap({1, 2, 3}), 4, 4, 3), 2)
    check.values({nil, "a", "b", n = 4}, table.unpack(wrap({"a", "b"}), 0, 3))
end

-- An insertion can join the list to an item beyond it.
local gapped = {1, 2}
gapped[4] = 4
table.insert(gapped, 1, 0)
check.values({0, 1, 2}, table.unpack(gapped, 1, 3))
assert(gapped[#gapped] and not gapped[#gapped + 1])

-- Young items moved into an old table stay alive.
local old = {1, 2, 3}
collectgarbage()
table.move({{"a"}, {"b"}}, 1, 2, 1, old)
collectgarbage("step")
for i = 1, 1000 do
    old[3] = {i}
end
check.equal(old[1][1] .. old[2][1], "ab")

check.equal(table.concat({1, 2.5, "x"}, ("-"):rep(300)), ("1%s2.5%sx"):format(("-"):rep(300), ("-"):rep(300)))
check.equal(table.concat({[math.maxinteger] = "x"}, "", math.maxinteger, math.maxinteger), "x")
check.fails("invalid value (table) at index 2 in table for 'concat'", table.concat, {1, {}})
check.fails("wrong number of arguments to 'insert'", table.insert, {})
check.fails("too many results to unpack", table.unpack, {}, math.mininteger, math.maxinteger)
check.fails("destination wrap around", table.move, {}, 1, 2, math.maxinteger)
local packed = table.pack(nil, 2, nil)
check.values({3, 2}, packed.n, packed[2])
