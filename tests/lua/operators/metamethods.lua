-- Which metamethod an operator calls, with what, and what becomes of its result.
local check = require "check"

local called, result
local metatable = {}
local names = {"add", "sub", "mul", "div", "mod", "pow", "idiv", "band", "bor", "bxor", "shl", "shr",
               "concat", "unm", "bnot", "len", "eq", "lt", "le"}
for _, name in ipairs(names) do
    metatable["__" .. name] = function(a, b)
        called = {name, a, b}
        return result or name, "ignored"
    end
end
local object, other = setmetatable({}, metatable), setmetatable({}, metatable)

local function binary(a, b)
    return a + b, a - b, a * b, a / b, a % b, a ^ b, a // b, a & b, a | b, a ~ b, a << b, a >> b, a .. b
end
for _, operand in ipairs {1, 0.5, "text", "10", other, true} do
    check.values({table.unpack(names, 1, 13)}, binary(object, operand))
    check.values({"concat", object, operand}, table.unpack(called))
    check.values({table.unpack(names, 1, 13)}, binary(operand, object))
    check.values({"concat", operand, object}, table.unpack(called))
end
check.values({"unm", "bnot", "len"}, -object, ~object, #object)
check.values({"len", object, object}, table.unpack(called))

check.equal(object > 1, true)
check.values({"lt", 1, object}, table.unpack(called))
check.equal(object <= "x", true)
check.values({"le", object, "x"}, table.unpack(called))
check.values({true, true, false}, object == other, {} == object, object ~= other)

called = nil
check.values({true, false}, object == object, object == 1)
check.equal(called, nil)

metatable.__le = nil
check.equal(object <= other, false)
check.values({"lt", other, object}, table.unpack(called))

result = 7
check.equal("a" .. 1 .. object .. "b" .. 2, "a17")
check.values({"concat", object, "b2"}, table.unpack(called))
