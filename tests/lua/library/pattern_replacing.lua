local check = require "check"

check.values({"-a-b-", 3}, ("ab"):gsub("", "-"))
check.values({"-b-", 2}, ("aab"):gsub("a*", "-"))
check.values({"xaa", 1}, ("aaa"):gsub("^a", "x"))
check.values({"xxa", 2}, ("aaa"):gsub("a", "x", 2))
check.values({"aaa", 0}, ("aaa"):gsub("a", "x", 0))
check.values({"b=a [a=b] 100%", 1}, ("a=b"):gsub("(%w)=(%w)", "%2=%1 [%0] 100%%"))
check.values({"aabb", 2}, ("ab"):gsub(".", "%1%1"))
check.values({"12", 2}, ("ab"):gsub("().", "%1"))
check.values({"1.5 b c", 3}, ("a b c"):gsub("%a", {a = 1.5, b = false}))
check.values({"ONE TWO", 2}, ("one two"):gsub("%a+", string.upper))

check.fails("invalid capture index %2", string.gsub, "a", "(a)", "%2")
check.fails("invalid use of '%' in replacement string", string.gsub, "a", "a", "%")
check.fails("invalid replacement value (a table)", string.gsub, "a", "a", {a = {}})
check.fails("string/function/table expected, got no value", string.gsub, "a", "a")
check.fails("attempt to yield across a C-call boundary", coroutine.wrap(string.gsub), "a", "a",
            coroutine.yield)

-- The pattern and the result so far outlive a callback that uses many others, and collects.
local calls = 0
local result = ("<ab>"):rep(4):gsub("<(%a)(%a)>", function(first, second)
    for i = 1, 1000 do
        calls = calls + 1
        assert(("x" .. i):find("^x" .. i .. "$"))
    end
    collectgarbage()
    return (second .. first):rep(200)
end)
check.equal(calls, 4000)
check.equal(result, ("ba"):rep(800))
