local check = require "check"
local thread = require "tvm.thread"

-- Arguments and results pass as they are, nils included.
local echo = thread.spawn(function(...) return ... end, 1, nil, 2.5, "text", math.mininteger, nil)
check.values({1, nil, 2.5, "text", math.mininteger, nil, n = 6}, echo:join())
check.equal(select("#", echo:join()), 6)
check.values({}, thread.spawn(function() end):join())

-- A thread has globals of its own, and finds modules where its parent does.
rawset(_G, "marker", "parent")
package.path = package.path .. ";nowhere/?.lua"
local seen, path, loaded = thread.spawn(function()
    local before = rawget(_G, "marker")
    rawset(_G, "marker", "child")
    return before, package.path, type(require("check").equal)
end):join()
check.values({nil, package.path, "function", n = 3}, seen, path, loaded)
check.equal(rawget(_G, "marker"), "parent")

-- A thread spawns threads, runs coroutines, and survives its own stack's overflow.
check.values({42, false}, thread.spawn(function()
    local inner = require("tvm.thread").spawn(function(n) return n * 2 end, 21)
    local function endless() return 1 + endless() end
    return coroutine.wrap(function() coroutine.yield(inner:join()) end)(), (pcall(endless))
end):join())

-- join raises the thread's error, whatever its type, each time.
local failing = thread.spawn(function() error("boom", 0) end)
check.values({false, "boom"}, pcall(failing.join, failing))
check.values({false, "boom"}, pcall(failing.join, failing))
local _, object = pcall(failing.join, thread.spawn(function() error({code = 7}) end))
check.equal(object.code, 7)
check.fails("cannot copy a coroutine to another thread (error)", failing.join,
    thread.spawn(function() error(coroutine.create(print)) end))

-- Its finalizers have run by the time that join returns.
local farewells = thread.channel()
thread.spawn(function(channel)
    rawset(_G, "kept", setmetatable({}, {__gc = function() channel:send("finalized") end}))
end, farewells):join()
check.equal(farewells:receive(), "finalized")

check.fails("function expected, got number", thread.spawn, 1)
check.fails("tvm.thread expected, got tvm.channel", failing.join, farewells)
