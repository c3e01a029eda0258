-- Runaway recursion in and through coroutines is an error, and deep recursion is not.
local check = require "check"

local function nest()
    return coroutine.wrap(nest)()
end
check.fails("stack overflow", nest)

local function recurse()
    return 1 + recurse()
end
check.fails("stack overflow", coroutine.wrap(recurse))

local function descend(depth)
    return depth == 0 and coroutine.yield("bottom") or 1 + descend(depth - 1)
end
local deep = coroutine.wrap(descend)
check.equal(deep(100000), "bottom")
collectgarbage()
check.equal(deep(0), 100000)

local function substitute(depth)
    return depth == 0 and "end" or (("x"):gsub("x", function() return substitute(depth - 1) end))
end
check.equal(coroutine.wrap(substitute)(150), "end")

-- Coroutines that start one another are not nested once they have yielded.
local latest
local function beget()
    coroutine.yield()
    latest = coroutine.wrap(beget)
    latest()
    return true
end
latest = coroutine.wrap(beget)
latest()
for _ = 1, 500 do
    check.equal(latest(), true)
end
