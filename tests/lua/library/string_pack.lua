local check = require "check"

local cases = {
    {"<i3", -2, "\xFE\xFF\xFF"}, {">I2", 258, "\1\2"}, {">i10", -1, ("\xFF"):rep(10)},
    {"<j", math.mininteger, "\0\0\0\0\0\0\0\x80"}, {">f", 1.5, "\x3F\xC0\0\0"},
    {"<d", -2.0, "\0\0\0\0\0\0\0\xC0"}, {"z", "ab", "ab\0"}, {">s2", "ab", "\0\2ab"},
    {"c2", "ab", "ab"}, {"<!4 x i4", 1, "\0\0\0\0\1\0\0\0"}, {"!2 B Xi8", 7, "\7\0"},
}
for _, case in ipairs(cases) do
    local format, value, bytes = table.unpack(case)
    check.equal(format:pack(value), bytes)
    check.values({value, #bytes + 1}, format:unpack(bytes))
end
check.equal(("c4"):pack("ab"), "ab\0\0")
check.equal(("!8 b d c3"):packsize(), 19)
check.values({3, 4}, ("B"):unpack("\1\2\3", -1))
check.equal(select("#", ("B"):rep(500):unpack(("x"):rep(500))), 501)

-- A NaN with any payload is still just a float.
check.equal(("d"):unpack(("\xFF"):rep(8)), 0 / 0)

check.fails("integer overflow", string.pack, "b", 128)
check.fails("unsigned overflow", string.pack, "B", -1)
check.fails("number expected, got nil", string.pack, "i")
check.fails("string length does not fit in given size", string.pack, "s1", ("x"):rep(256))
check.fails("integral size (17) out of limits [1,16]", string.pack, "i17", 0)
check.fails("format asks for alignment not power of 2", string.pack, "!4 i3", 0)
check.fails("variable-length format", string.packsize, "z")
check.fails("data string too short", string.unpack, "s1", "\5ab")
check.fails("unfinished string for format 'z'", string.unpack, "z", "ab")
check.fails("9-byte integer does not fit into Lua Integer", string.unpack, "<I9", ("\1"):rep(9))
