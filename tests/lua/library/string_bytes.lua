local check = require "check"

check.equal(("hello"):sub(2, -2), "ell")
check.equal(("hello"):sub(math.mininteger, math.maxinteger), "hello")
check.equal(("hello"):sub(4, 2), "")
check.equal(("hello"):sub(0, 0), "")
check.values({97, 0, 255}, ("a\0\255"):byte(1, -1))
check.values({}, ("abc"):byte(0))
check.values({}, ("abc"):byte(4))
check.equal(select("#", ("x"):rep(5000):byte(1, -1)), 5000)
check.equal(string.char(), "")
check.fails("value out of range", string.char, 65, 256)

-- Every byte, at lengths on both sides of the vector and buffer sizes.
local codes = {}
for i = 1, 600 do
    codes[i] = (i + 60) % 256
end
for _, length in ipairs{0, 1, 7, 8, 15, 16, 17, 40, 41, 512, 513, 600} do
    local text = string.char(table.unpack(codes, 1, length))
    local upper, lower, reversed = text:upper(), text:lower(), text:reverse()
    check.values({length, length, length}, #upper, #lower, #reversed)
    for i = 1, length do
        local code = codes[i]
        check.equal(upper:byte(i), code >= 97 and code <= 122 and code - 32 or code)
        check.equal(lower:byte(i), code >= 65 and code <= 90 and code + 32 or code)
        check.equal(reversed:byte(-i), code)
    end
end

check.equal(("ab"):rep(3, ", "), "ab, ab, ab")
check.equal((""):rep(3, "-"), "--")
check.equal(("ab"):rep(-1), "")
local joined = "abc"
for _ = 2, 300 do
    joined = joined .. "-abc"
end
check.equal(("abc"):rep(300, "-"), joined)
check.fails("resulting string too large", string.rep, "ab", math.maxinteger)
