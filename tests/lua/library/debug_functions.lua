local check = require "check"

local first_line = debug.getinfo(1, "l").currentline
local shared, other = 1, 2
local function subject(parameter, ...)
    local info = debug.getinfo(1)
    return info, shared, parameter, ...
end
local function sharing() return shared end
local function separate() return other end

local info = subject()
check.values({"subject", "local", "Lua", subject}, info.name, info.namewhat, info.what, info.func)
check.values({first_line + 2, first_line + 3, first_line + 5}, info.linedefined, info.currentline,
             info.lastlinedefined)
check.values({2, 1, true, false}, info.nups, info.nparams, info.isvararg, info.istailcall)
check.equal(debug.getinfo(subject, "L").activelines[first_line + 3], true)
info = debug.getinfo(print)
check.values({"C", "[C]", -1, -1}, info.what, info.short_src, info.currentline, info.linedefined)
check.equal(debug.getinfo(1000), nil)
check.fails("invalid option", debug.getinfo, 1, "X")
check.values({"parameter", n = 2}, debug.getlocal(subject, 1), debug.getlocal(subject, 2))

check.values({"shared", 1}, debug.getupvalue(sharing, 1))
check.equal(debug.setupvalue(sharing, 1, 10), "shared")
check.equal(sharing(), 10)
check.values({}, debug.getupvalue(sharing, 2))
check.equal(debug.upvalueid(sharing, 1), debug.upvalueid(subject, 2))
assert(debug.upvalueid(sharing, 1) ~= debug.upvalueid(separate, 1))
debug.upvaluejoin(separate, 1, sharing, 1)
check.equal(separate(), 10)

local paused = coroutine.create(load("local kept = ... coroutine.yield() return kept", "=paused"))
coroutine.resume(paused, "old")
check.values({"kept", "old"}, debug.getlocal(paused, 1, 1))
check.equal(debug.traceback(paused, "note"),
            "note\nstack traceback:\n\t[C]: in function 'coroutine.yield'\n\tpaused:1: in main chunk")
check.fails("level out of range", debug.getlocal, paused, 5, 1)
check.equal(debug.traceback(info), info)

local deep = coroutine.wrap(load([[
local function descend(n) return n == 0 and debug.traceback() or descend(n - 1) .. "" end
return descend(...) .. ""]], "=deep"))(40)
check.equal(select(2, deep:gsub("\n", "")), 22)
assert(deep:find("\n\t...\t(skipping 20 levels)\n\tdeep:1: in upvalue 'descend'", 1, true))

debug.setmetatable(0, {__index = math})
check.equal((2.5):floor(), 2)
debug.setmetatable(0, nil)
check.equal(debug.getmetatable(1), nil)
check.equal(debug.getregistry()._LOADED, package.loaded)

check.equal(debug.traceback("cut\0off"):match("^[^\n]*"), "cut")
