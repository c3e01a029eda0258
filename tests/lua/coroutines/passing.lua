-- Values pass both ways, in any number, and the status follows the coroutine's life.
local check = require "check"

local outer
outer = coroutine.create(function(...)
    check.values({ 1, nil, 3, n = 3 }, ...)
    check.equal(coroutine.status(outer), "running")
    check.values({ false, "cannot resume non-suspended coroutine" }, coroutine.resume(outer))
    check.equal(coroutine.wrap(coroutine.status)(outer), "normal")
    check.values({}, coroutine.yield("a", nil))
    check.equal(select("#", coroutine.yield()), 5000)
    return table.unpack({}, 1, 6000)
end)
check.equal(coroutine.status(outer), "suspended")
check.values({ true, "a", n = 3 }, coroutine.resume(outer, 1, nil, 3))
check.values({ true }, coroutine.resume(outer))
check.equal(select("#", coroutine.resume(outer, table.unpack({}, 1, 5000))), 6001)
check.equal(coroutine.status(outer), "dead")
check.values({ false, "cannot resume dead coroutine" }, coroutine.resume(outer))

check.fails("attempt to yield from outside a coroutine", coroutine.yield)
check.fails("attempt to yield across a C-call boundary", coroutine.wrap(table.sort), { 1, 2 },
    coroutine.yield)
