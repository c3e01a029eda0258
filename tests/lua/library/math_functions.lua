local check = require "check"

check.values({-4, -3, 5, 1e100}, math.floor(-3.5), math.ceil(-3.5), math.floor(5), math.floor(1e100))
check.equal(math.floor(2.0^62), 1 << 62)
check.values({math.mininteger, 2, 0.5}, math.abs(math.mininteger), math.abs(-2), math.abs(-0.5))
check.values({-3, -0.5}, math.modf(-3.5))
check.values({1 / 0, 0.0}, math.modf(1 / 0))
check.values({-1, 0, 1.5}, math.fmod(-7, 3), math.fmod(math.mininteger, -1), math.fmod(7.5, -2))
check.fails("(zero)", math.fmod, 1, 0)
check.values({2.5, 1, 1.0}, math.max(1, 2.5, 2), math.min(1, 1.0), math.max(1.0, 1))
check.fails("value expected", math.max)
check.values({3, n = 2}, math.tointeger(3.0), math.tointeger(2.0^63))
check.values({"integer", "float", n = 3}, math.type(math.maxinteger), math.type(1.0), math.type("1"))
check.equal(math.ult(1, -1), true)
check.values({3.0, 3.0, 0.0, 3.0}, math.log(8, 2), math.log(1000, 10), math.log(1), math.sqrt(9))
check.values({math.pi, 180.0}, math.atan(0, -1), math.deg(math.pi))

-- luacheck: push ignore 143
check.values({8.0, 12.0, 0.75, 4}, math.pow(2, 3), math.ldexp(3, 2), math.frexp(12))
-- luacheck: pop

-- A seed gives the numbers that lua5.4 gives.
check.values({42, 0}, math.randomseed(42))
check.equal(math.random(0), -1276290044721465627)
check.equal(math.random(), 0x1.cea070426de14p-2)
for _, expected in ipairs{1, -1, -2, 0, -2, -2, -2, -1, -2, 2, -2, 1} do
    check.equal(math.random(-2, 2), expected)
end
check.equal(math.random(7, 7), 7)
check.equal(math.type(math.random(math.mininteger, math.maxinteger)), "integer")
check.fails("interval is empty", math.random, 2, 1)
check.fails("wrong number of arguments", math.random, 1, 2, 3)
