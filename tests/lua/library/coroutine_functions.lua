local check = require "check"

local main, is_main = coroutine.running()
check.values({true, false}, is_main, coroutine.isyieldable())
check.fails("cannot close a running coroutine", coroutine.close, main)

local worker = coroutine.create(function(...)
    return coroutine.status(main), coroutine.yield(...)
end)
check.values({true, 1, nil, n = 3}, coroutine.resume(worker, 1, nil))
check.equal(coroutine.status(worker), "suspended")
check.values({true, "normal", "a"}, coroutine.resume(worker, "a"))
check.values({false, "cannot resume dead coroutine"}, coroutine.resume(worker))
check.values({true}, coroutine.close(worker))

-- A wrapped coroutine that fails is closed, and an error in closing takes over.
local failing = coroutine.wrap(function()
    local _ <close> = setmetatable({}, {__close = function(_, first) error(first .. " second", 0) end})
    error("first", 0)
end)
check.values({false, "first second"}, pcall(failing))
check.fails("cannot resume dead coroutine", failing)

local token = {}
worker = coroutine.create(error)
check.values({false, token}, coroutine.resume(worker, token))
check.values({false, token}, coroutine.close(worker))
check.fails("thread expected, got table", coroutine.status, token)
