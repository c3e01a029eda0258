local check = require "check"

local function sample(limit, ...)
    local totals = {count = 0, 1.5, 1 << 60, ("long text "):rep(2) .. "\0"}
    local function add(n) totals.count = totals.count + n end
    for i = 1, limit do add(i) end
    for _, n in ipairs{...} do add(n) end
    return totals.count, table.unpack(totals)
end

for _, strip in ipairs{false, true} do
    local dumped = string.dump(sample, strip)
    local copy = assert(load(dumped, "=copy", "b"))
    for limit = 1, 4 do check.values({sample(limit, 5, 6)}, copy(limit, 5, 6)) end
    check.equal(string.dump(copy, strip), dumped)
    check.equal(debug.getinfo(copy, "S").source, strip and "=?" or debug.getinfo(1, "S").source)
end

-- A loaded function has fresh upvalues, of which the first is the environment.
local first, second = 1, 2
local function both() return first, second end
check.values({"given", n = 2}, load(string.dump(both), "", "b", "given")())

local function refusal(bytes) return select(2, load(bytes, "=file", "b")) end

local dumped = string.dump(both)
for length = 1, #dumped - 1 do
    check.equal(refusal(dumped:sub(1, length)), "file: bad binary format (truncated chunk)")
end
local function damaged(at)
    return dumped:sub(1, at - 1) .. string.char(dumped:byte(at) ~ 1) .. dumped:sub(at + 1)
end
for at = 2, #dumped do assert(refusal(damaged(at)):find("^file: bad binary format")) end
check.equal(refusal(damaged(#dumped)), "file: bad binary format (damaged chunk: wrong checksum)")

-- How the chunks of lua5.4, Lua 5.3 and LuaJIT begin.
check.equal(refusal("\27Lua\x54\0\x19\x93\r\n"), "file: bad binary format (format mismatch: not made by tvm)")
check.equal(refusal("\27Lua\x53\0\x19\x93\r\n"), "file: bad binary format (version mismatch)")
check.equal(refusal("\27LJ\2\2"), "file: bad binary format (not a binary chunk)")
