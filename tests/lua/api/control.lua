-- Errors and yields across C frames, and coroutines from C.
local check = require "check"
local probe = require "probe"
local OK, YIELD, ERROR = 0, 1, 2
local wrap, yield = coroutine.wrap, coroutine.yield

local function fail_later() error(yield(), 0) end
local function recurse() return probe.call(recurse) end

check.values({1, nil, 3, n = 3}, probe.call(table.unpack, {1, nil, 3}, 1, 3))
check.fails("stack overflow", recurse)
check.fails("attempt to yield across a C-call boundary", wrap(probe.call), yield)
check.fails("attempt to yield across a C-call", wrap(probe.field), setmetatable({}, {__index = yield}), "k")
check.fails("attempt to yield from outside a coroutine", probe.yield)

-- A continuation runs only after a yield, or after an error where one was possible.
check.values({1, nil, OK, 0, n = 4}, wrap(probe.callk)(math.abs, -1))
local resume = wrap(probe.callk)
check.values({"out"}, resume(yield, "out"))
check.values({"a", "b", YIELD, 1}, resume("a", "b", "c"))
check.values({nil, "bad", ERROR, 0, n = 4}, probe.pcallk(nil, error, "bad"))
check.values({nil, "bad", ERROR, 1, n = 4}, wrap(probe.pcallk)(nil, error, "bad"))
resume = wrap(probe.pcallk)
resume(string.upper, fail_later)
check.values({string.upper, "LATE", ERROR, 1}, resume("late"))

-- The continuation is found again after an error has dropped an inner C frame.
resume = wrap(probe.callk)
resume(function() return pcall(probe.callk, fail_later) end)
check.values({false, "inner", YIELD, 1}, resume("inner"))

-- More coroutines than native stacks wait in C.
local waiting = {}
for i = 1, 300 do
    waiting[i] = wrap(probe.yieldk)
    check.equal(waiting[i](2), 2)
end
for i = 1, 300 do check.equal(waiting[i](i), 1) end
for i = 1, 300 do check.values({2, i, "last", YIELD, 0}, waiting[i]("last")) end

local closed = {}
local function resource(name)
    return setmetatable({}, {__close = function(_, cause) closed[#closed + 1] = name .. (cause or "") end})
end
check.equal(probe.closing(resource "a", resource "b", function() return #closed end), 1)
check.fails("!", probe.closing, resource "c", false, function() error("!", 0) end)
check.fails("non-closable", probe.closing, {}, false, print)
check.equal(table.concat(probe.copy(closed, {}), " "), "b a c!")

local function body(a) return probe.yield(a + 1, {a}) .. "!" end
for _, thread in ipairs {probe.thread(body), coroutine.create(body)} do
    collectgarbage()
    check.equal(coroutine.status(thread), "suspended")
    local status, number, list = probe.resume(thread, 1)
    check.values({YIELD, 2, 1}, status, number, list[1])
    check.values({OK, "end!"}, probe.resume(thread, "end"))
    check.values({ERROR, "cannot resume dead coroutine"}, probe.resume(thread))
end
check.values({true, 3}, coroutine.resume(probe.thread(math.abs), -3))
check.equal(coroutine.status(probe.thread()), "dead")

-- A thread is used again after it has failed and been reset.
local thread = probe.thread(error)
check.values({ERROR, "bad"}, probe.resume(thread, "bad"))
check.equal(probe.reset(thread), ERROR)
check.equal(probe.reset(thread), OK)
check.values({OK, 1, 2}, probe.call_on(thread, function() return 1, 2 end))

local main = coroutine.running()
wrap(function()
    check.values({OK, 1, nil, n = 3}, probe.call_on(main, function() collectgarbage() return 1 end))
    check.values({ERROR, "bad"}, probe.call_on(main, function() error("bad", 0) end))
end)()

probe.extra_space(5)
check.values({5, 6, 5}, wrap(probe.extra_space)(), wrap(probe.extra_space)(6), probe.extra_space())

local function two_lines(a)
    a = a + 1
    return a
end
thread = coroutine.create(two_lines)
probe.preempt(thread)
for line = 1, 2 do
    check.values({true}, coroutine.resume(thread, 1))
    check.equal(rawget(_G, "hooked_line"), debug.getinfo(two_lines).linedefined + line)
end
check.values({true, 2}, coroutine.resume(thread))
