-- Errors name their line and variable as lua5.4's do, also in code that has run well before.
local check = require "check"

-- `body` uses `a`, and succeeds with the `good` value.
local function expect(body, good, bad, message)
    local run = assert(load("local up; return function(a) up = a; local t = {f = a}\n" .. body .. " end",
        "=s", "t", setmetatable({}, {__index = _G})))()
    for _ = 1, 3 do run(good) end
    check.values({false, message}, pcall(run, bad))
end

local point = setmetatable({}, {__name = "Point"})
expect("return a.x", {}, nil, "s:2: attempt to index a nil value (local 'a')")
expect("g = a; g.x = 1", {}, 1, "s:2: attempt to index a number value (global 'g')")
expect("return 1 +\nt.f", 1, point, "s:2: attempt to perform arithmetic on a Point value (field 'f')")
expect("return up | 1", 1.0, 1.5, "s:2: number (upvalue 'up') has no integer representation")
expect("return a | 1", 1, "1", "s:2: attempt to perform bitwise operation on a string value (local 'a')")
expect("return a * 2", "1", "x", "s:2: attempt to mul a 'string' with a 'number'")
expect("return '1' // a", "1", "0", "attempt to divide by zero")
expect("return 'x' .. a .. 'y'", 1, true, "s:2: attempt to concatenate a boolean value (local 'a')")
expect("return a < 1", 1, "1", "s:2: attempt to compare string with number")
expect("t:f()", type, 1, "s:2: attempt to call a number value (method 'f')")
expect("t[a] = 1", 1, 0 / 0, "s:2: table index is NaN")
expect("for _ = 1, a do end", 1, {}, "s:2: bad 'for' limit (number expected, got table)")
expect("return (('x'):rep(a))", 1, nil, "s:2: bad argument #1 to 'rep' (number expected, got nil)")
expect("return math.floor(a)", 1.5, {}, "s:2: bad argument #1 to 'floor' (number expected, got table)")

-- Strings do arithmetic through metamethods that a script can see and change.
local strings = getmetatable("")
check.values({3, -2, 0.5}, strings.__add("1", 2), strings.__unm("2"), "1" / "2")
check.equal("1" + setmetatable({}, {__add = function() return "theirs" end}), "theirs")
strings.__sub = nil
check.fails("attempt to perform arithmetic on a string value", function() return "2" - 1 end)

-- A stripped function knows neither names nor lines.
local function stripped(source) return load(string.dump(load(source), true)) end
check.values({false, "?:-1: attempt to index a nil value"}, pcall(stripped("local t; return t.x")))
check.values({false, "plain"}, pcall(stripped("error('plain')")))
