-- The events of debug hooks, also when they are set from frames that are already hot.
local check = require "check"

-- Runs a chunk under a hook, and returns its events in words.
local function events(mask, source, ...)
    local chunk, log = assert(load(source, "=traced")), {}
    debug.sethook(function(event, line)
        local info = debug.getinfo(2, "nS")
        if info.short_src == "traced" or (info.what == "C" and info.name ~= "sethook") then
            log[#log + 1] = line or event .. ":" .. (info.name or "?")
        end
    end, mask)
    chunk(...)
    debug.sethook()
    return table.concat(log, " ")
end

check.equal(events("l", "local a = 1\nlocal b = a\nb = a + b\nreturn b"), "1 2 3 4")
check.equal(events("l", "local a = ...\nif a then\na = 2\nelse\na = 3\nend\nreturn", false), "1 2 5 7")
check.equal(events("l", "for i = 1, 2 do\nlocal x = i\nend"), "1 2 1 2 1 3")
check.equal(events("l", "for _ in ipairs{1, 2} do end"), "1 1 1")
check.equal(events("l", "local n = 0\n::again:: n = n + 1\nif n < 2 then goto again end"), "1 2 3 2 3")
check.equal(events("cr", "local function f() return 1 end local function g() return f() end g()"),
    "call:chunk call:g tail call:? return:? return:chunk")
check.equal(events("c", "for _ in pairs{1} do end"),
    "call:chunk call:pairs call:for iterator call:for iterator")
check.equal(events("cr", "pcall(math.abs, 1) pcall(error)"),
    "call:chunk call:pcall call:? return:? return:pcall call:pcall call:? return:pcall return:chunk")
check.equal(events("c", "local _ = setmetatable({}, {__index = rawlen}).x"),
    "call:chunk call:setmetatable call:index")

-- The hook is set deep in compiled and inlined frames, which then report like any other.
local log = {}
local function note(event, line)
    log[#log + 1] = line and line - debug.getinfo(2, "S").linedefined or event
end
local function arm(now)
    if now then return debug.sethook(note, "crl") end
end
local function leaf(n) return n + 1 end
local function middle(now, n)
    arm(now)
    n = leaf(n)
    return n
end
local function outer(now)
    local n = middle(now, 1)
    debug.sethook()
    return n
end
for round = 1, 12 do
    log = {}
    check.equal(outer(round % 6 == 0), 2)
    check.equal(table.concat(log, " "),
        round % 6 == 0 and "return return 2 call 0 return 3 return 2 call" or "")
end

-- A count hook stops a loop that had been compiled, and works again after its error.
local function spin(limit)
    local n = 0
    while n < limit do n = n + 1 end
    return n
end
for _ = 1, 4 do spin(10) end
local function stop() error("too long", 0) end
debug.sethook(stop, "", 1000)
local _, first = pcall(spin, math.huge)
local _, second = pcall(spin, math.huge)
check.values({stop, "", 1000}, debug.gethook())
debug.sethook()
check.values({"too long", "too long"}, first, second)
check.values({n = 1}, debug.gethook())

-- Each coroutine has its own, and it may be set while that is suspended.
local lines = {}
local worker = coroutine.create(function()
    while true do
        coroutine.yield(leaf(1))
    end
end)
for _ = 1, 6 do coroutine.resume(worker) end
debug.sethook(worker, function(event, line) lines[#lines + 1] = line and "line" or event end, "lr")
leaf(1)
check.equal(debug.gethook(), nil)
collectgarbage()
coroutine.resume(worker)
check.equal(table.concat(lines, " "), "return line line return")
debug.sethook(worker, coroutine.yield, "l")
check.values({false, "attempt to yield across a C-call boundary"}, coroutine.resume(worker))

-- A hook sees and changes what is passed, and no finalizer.
local finalized, seen = false, {}
local function finalize() finalized = true end
setmetatable({}, {__gc = finalize})
debug.sethook(function(event)
    local info = debug.getinfo(2, "fr")
    seen[info.func] = true
    if info.func == leaf then
        local _, value = debug.getlocal(2, info.ftransfer)
        debug.setlocal(2, info.ftransfer, value * (event == "call" and 10 or 2))
    end
end, "cr")
local result = leaf(1)
collectgarbage()
debug.sethook()
check.values({22, true, n = 3}, result, finalized, seen[finalize])
