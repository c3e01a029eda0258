local check = require "check"

-- The last code of each length, and the first of the next.
for length, last in ipairs{0x7F, 0x7FF, 0xFFFF, 0x1FFFFF, 0x3FFFFFF} do
    check.values({length, length + 1}, #utf8.char(last), #utf8.char(last + 1))
    check.values({last, last + 1}, utf8.codepoint(utf8.char(last, last + 1), 1, -1, true))
end
check.fails("value out of range", utf8.char, 0x80000000)

local text = "a\u{E9}\u{20AC}\u{1F600}"
check.equal(utf8.len(text), 4)
check.values({4, 11, 7, 4}, utf8.offset(text, 3), utf8.offset(text, 5), utf8.offset(text, -1),
             utf8.offset(text, 0, 6))
check.equal(utf8.offset(text, 6), nil)
check.fails("initial position is a continuation byte", utf8.offset, text, 1, 3)
check.equal(select(2, text:gsub(utf8.charpattern, "")), 4)

local seen = {}
for position, code in utf8.codes(text) do
    seen[#seen + 1] = ("%d:%X"):format(position, code)
end
check.equal(table.concat(seen, " "), "1:61 2:E9 4:20AC 7:1F600")

for _, invalid in ipairs{"\x80", "\xC0\x80", "\xE2\x82", "\xED\xA0\x80", "\u{110000}", "\xFF"} do
    check.values({nil, 2, n = 2}, utf8.len("a" .. invalid))
    check.fails("invalid UTF-8 code", utf8.codepoint, invalid)
end
check.equal(utf8.len("\u{D800}\u{7FFFFFFF}", 1, -1, true), 2)
