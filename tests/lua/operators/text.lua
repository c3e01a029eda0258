-- Concatenation, and numbers as text.
local check = require "check"

local function join(a, b, c)
    return a .. b .. c
end

check.equal(join(1, -2.0, 1e100), "1-2.01e+100")
check.equal(join(math.mininteger, "", 0.1), "-92233720368547758080.1")
check.equal(join("", "", ""), "")
check.equal(join("a\0", -0.0, 1 / 3), "a\0-0.00.33333333333333")

-- Results of every length around those at which the method changes are equal as keys.
for length = 0, 300 do
    local left, right = ("l"):rep(length), ("r"):rep(length % 19)
    local set = {[table.concat {left, "12.5", right}] = true}
    assert(set[join(left, 12.5, right)])
    check.equal(join(length, left, length), ("%d%s%d"):format(length, left, length))
end

check.fails("attempt to concatenate a table value (local 'a')", join, {}, "b", "c")
check.fails("attempt to concatenate a nil value (local 'b')", join, {}, nil, {})
check.fails("attempt to concatenate a boolean value (local 'c')", join, ("a"):rep(300), 1, true)

check.values({16, -1, 0.0625, 5.0, 100.0}, tonumber " 0x10\n", tonumber "0xffffffffffffffff",
             tonumber "0x.1", tonumber "5.", tonumber "+1E2")
check.values({2.0 ^ 63, math.mininteger}, tonumber "9223372036854775808",
             tonumber "-9223372036854775808")

local metatable = {__name = "Point"}
local point = setmetatable({}, metatable)
assert(tostring(point):find "^Point: 0x%x+$")
metatable.__tostring = next
check.fails("'__tostring' must return a string", tostring, point)
metatable.__tostring = rawlen
check.equal(tostring(point), "0")
