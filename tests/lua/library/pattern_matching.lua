local check = require "check"

check.values({3, 4}, ("a.b.c"):find("b.", 1, true))
check.values({4, 3}, ("abc"):find("", 4))
check.values({n = 1}, ("abc"):find("", 5))
check.values({41, 43}, (("a"):rep(42) .. "b"):find("aab"))
check.values({2, 8, "key", "val"}, (" key=val"):find("(%w+)=(%w+)"))
check.values({2, 4}, ("abc"):match("()bc()"))
check.values({"abc", "b"}, ("abc"):match("(a(b)c)"))

local cases = {
    -- Repetitions that have to give bytes back, or take more.
    {"aaab", "a*ab", "aaab"}, {"aaa", "a+a", "aaa"}, {"a", "a+a", nil}, {"ab", "a?ab", "ab"},
    {"a/b/c", "(.*)/", "a/b"}, {"<a><b>", "<(.-)>$", "a><b"}, {"  a b  ", "^%s*(.-)%s*$", "a b"},
    {"aab", "a-b", "aab"}, {"acb", "^a-b", nil}, {"x1y22z", "%d+z", "22z"}, {"ab", "a*$", ""},
    {"aaxaab", "a*b", "aab"}, {"abab", "(%a+)%1", "ab"}, {"xaaya", "(a+)y%1$", "a"},
    -- Sets and classes.
    {"a]b", "[]]", "]"}, {"]a", "[^]]", "a"}, {"x-a", "[a-]+", "-a"}, {"a%b", "[%%]", "%"},
    {"az09_", "[%l_]+", "az"}, {"\200\255", "[\128-\255]+", "\200\255"}, {"b", "[c-a]", nil},
    {"a\0b", "%c", "\0"}, {"a\0b", "a\0b", "a\0b"}, {"a b", "%S+$", "b"}, {"\xE9", "%a", nil},
    -- Anchors are ordinary elsewhere.
    {"a^b$c", "a^b$c", "a^b$c"}, {"ba", "^a", nil},
    {"f(a(b))c", "%b()", "(a(b))"}, {"(()", "^%b()", nil}, {"'a'b'", "%b''", "'a'"},
    {"THE (quick) fox", "%f[%l]%a+", "quick"}, {"ab", "b%f[\0]", "b"}, {"abc1", "%w+%f[%d]", "abc"},
}
for _, case in ipairs(cases) do
    check.equal(case[1]:match(case[2]), case[3])
end

-- A malformed part is an error only when a match gets that far.
for pattern, message in pairs{
    ["a%"] = "malformed pattern (ends with '%')",
    ["a[b"] = "malformed pattern (missing ']')",
    ["a%b("] = "malformed pattern (missing arguments to '%b')",
    ["a%fb"] = "missing '[' after '%f' in pattern",
    ["a%1"] = "invalid capture index %1",
    ["a.)"] = "invalid pattern capture",
    ["a(b"] = "unfinished capture",
    ["a" .. ("()"):rep(33)] = "too many captures",
} do
    check.equal(("xyz"):match(pattern), nil)
    check.fails(message, string.match, "ab", pattern)
end
check.fails("pattern too complex", string.match, ("a"):rep(300), ("a?"):rep(300))

local function all(...)
    local found = {}
    for match in string.gmatch(...) do
        found[#found + 1] = match
    end
    return table.concat(found, "|")
end
check.equal(all("a,,b", "[^,]*"), "a||b")
check.equal(all("one two three", "%a+", -9), "two|three")
check.equal(all("a^a", "^a"), "^a")
check.equal(all("ab", "()"), "1|2|3")
check.equal(all("ab", "", math.maxinteger), "")
