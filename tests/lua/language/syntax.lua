-- Literals, precedence, statements, and the wording of syntax errors.
local check = require "check"

local function value_of(text) return assert(load("return " .. text))() end

for text, expected in pairs{
    ["0xA.8p1"] = 21.0, ["0xffffffffffffffff"] = -1, ["9223372036854775808"] = 2.0 ^ 63,
    [".5e1"] = 5.0, ["3."] = 3.0,
    [ [["\65\x42\u{43}\z
          D"]] ] = "ABCD",
    [ [["\u{7FFFFFFF}"]] ] = "\xFD\xBF\xBF\xBF\xBF\xBF",
    ["'a\\\r\nb'"] = "a\nb", ["[==[\r\n]]\r\n\n\r]==]"] = "]]\n\n", ["1 --[=[ ]] ]=] + 1"] = 2,
    ["2 ^ 3 ^ 2"] = 512.0, ["-2 ^ 2"] = -4.0, ["2 ^ -1"] = 0.5, ["not 1 == 2"] = false,
    ["1 .. 2 + 3"] = "15", ["1 | 2 ~ 3 & 4 << 1"] = 3, ["1 < 2 == true"] = true,
    ["nil and 1 or false or 3"] = 3, ["#'ab' * -~1"] = 4,
} do
    check.equal(value_of(text), expected)
end

for source, message in pairs{
    ["x = = 1"] = "1: unexpected symbol near '='",
    ["x"] = "1: syntax error near <eof>",
    ["f() = 1"] = "1: syntax error near '='",
    ["if x then\n\n"] = "3: 'end' expected (to close 'if' at line 1) near <eof>",
    ["t = {1,\r\n2"] = "2: '}' expected (to close '{' at line 1) near <eof>",
    ["for i do end"] = "1: '=' or 'in' expected near 'do'",
    ["return 1 x = 2"] = "1: <eof> expected near 'x'",
    ["x = 1e"] = "1: malformed number near '1e'",
    ["x = 'a\nb'"] = "1: unfinished string near ''a'",
    ["x = '\\q'"] = "1: invalid escape sequence near ''\\q'",
    ["x = '\\256'"] = "1: decimal escape too large near ''\\256''",
    ["x = [[\n"] = "2: unfinished long string (starting at line 1) near <eof>",
    ["local caf\xC3\xA9"] = "1: unexpected symbol near '<\\195>'",
    ["function f() return ... end"] = "1: cannot use '...' outside a vararg function near '...'",
    [("local a "):rep(201)] = "1: too many local variables (limit is 200) in main function near <eof>",
} do
    check.values({nil, "s:" .. message, n = 2}, load(source, "=s"))
end

-- All values are evaluated before any target changes.
local list, i = {}, 1
i, list[i] = i + 1, "first"
check.values({2, "first"}, i, list[1])

-- Each round of a loop has variables of its own, and `until` sees those of the body.
local getters = {}
repeat
    local round = #getters + 1
    getters[round] = function() return round end
until getters[round]() == 5
check.values({1, 5}, getters[1](), getters[5]())

-- Globals are fields of whatever _ENV is in scope.
check.equal(load("local _ENV = {x = 1}; local function f() x = x + 1 end f() return _ENV.x")(), 2)
