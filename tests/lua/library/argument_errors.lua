local check = require "check"

check.fails("bad argument #1 to 'string.rep' (string expected, got no value)", string.rep)
check.fails("bad argument #2 to 'string.rep' (number expected, got table)", string.rep, "x", {})
check.fails("#2 to 'string.rep' (number has no integer representation)", string.rep, "x", 1.5)
check.fails("bad argument #1 to 'type' (value expected)", type)
check.fails("(nil or table expected, got no value)", setmetatable, {})
check.fails("(number expected, got FILE*)", math.floor, io.stdout)
check.fails("(invalid option 'sideways')", collectgarbage, "sideways")

-- The name is the one that the caller used, and a method's object is not counted.
check.fails("bad argument #1 to 'alias'", function()
    local alias = string.upper
    alias({})
end)
check.fails("bad argument #1 to 'rep' (number expected, got string)", function()
    local _ = ("x"):rep("many")
end)
check.fails("calling 'rep' on bad self (string expected, got table)", function()
    setmetatable({}, {__index = string}):rep(2)
end)

-- Numbers and strings stand in for each other.
check.equal(string.rep(12, "2"), "1212")
check.equal(string.rep("x", 2.0), "xx")
check.equal(math.floor("0x10"), 16)
