local check = require "check"

local cases = {
    {"%d", math.mininteger, "-9223372036854775808"}, {"%5d|", 42, "   42|"}, {"%-5d|", 42, "42   |"},
    {"%05d", -42, "-0042"}, {"%+d", 0, "+0"}, {"% i", 7, " 7"}, {"%06.3d", 5, "   005"},
    {"%.0d", 0, ""}, {"%d", 3.0, "3"}, {"%x", -1, "ffffffffffffffff"}, {"%#06X", 255, "0X00FF"},
    {"%#x", 0, "0"}, {"%#o", 8, "010"}, {"%3c", 65, "  A"}, {"%c", 0, "\0"},
    -- Ties go to the even digit, and only exact ties are ties.
    {"%.0f", 0.5, "0"}, {"%.0f", 1.5, "2"}, {"%.2f", 0.125, "0.12"}, {"%.2f", 0.375, "0.38"},
    {"%.2f", 1.005, "1.00"}, {"%.1f", 9.96, "10.0"}, {"%f", -0.0, "-0.000000"}, {"%#.0f", 3, "3."},
    {"%+08.2f", 3.14159, "+0003.14"}, {"%.19f", 0.1, "0.1000000000000000056"},
    {"%.3f", 1e-300, "0.000"}, {"%.0f", 2^64, "18446744073709551616"}, {"%5f", 1 / 0, "  inf"},
    {"%g", 100, "100"}, {"%g", 0.0, "0"}, {"%.3g", 999.5, "1e+03"}, {"%.3g", 0.00099996, "0.001"},
    {"%.17g", 0.1, "0.10000000000000001"}, {"%g", 0.00001, "1e-05"}, {"%07g", -1.5, "-0001.5"},
    {"%g", 1e20, "1e+20"}, {"%.3e", 1234.5, "1.234e+03"}, {"%a", 1, "0x1p+0"},
    {"%s", "a\0b", "a\0b"}, {"%-4s|", true, "true|"}, {"%5.2s", "abc", "   ab"}, {"%s%%", 1.0, "1.0%"},
    {"%p", 1, "(null)"}, {"%q", "a\n\"\0001\r", '"a\\\n\\"\\0001\\13"'}, {"%q", 0 / 0, "(0/0)"},
}
for _, case in ipairs(cases) do
    check.equal(case[1]:format(case[2]), case[3])
end
check.equal(#("%99.99f"):format(1e308), 409)

for _, value in ipairs{math.mininteger, math.maxinteger, 0.1, -1 / 0, false, "\0\r\n\255\\9"} do
    check.equal(load(("return %q"):format(value))(), value)
end

local collecting = setmetatable({}, {__tostring = function()
    collectgarbage()
    return ("x"):rep(600)
end})
check.equal(("%s%s%s"):format(collecting, collecting, collecting), ("x"):rep(1800))

check.fails("invalid conversion '%y' to 'format'", string.format, "%y", 1)
check.fails("invalid conversion specification: '%100d'", string.format, "%100d", 1)
check.fails("invalid conversion specification: '%#d'", string.format, "%#d", 1)
check.fails("invalid format (too long)", string.format, "%" .. ("0"):rep(30) .. "d", 1)
check.fails("#3 to 'string.format' (no value)", string.format, "%d%d", 1)
check.fails("number has no integer representation", string.format, "%d", 1.5)
check.fails("string contains zeros", string.format, "%5s", "\0")
check.fails("value has no literal form", string.format, "%q", {})
