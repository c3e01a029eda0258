-- <const> and <close>.
local check = require "check"

for source, message in pairs{
    ["local x <const> = 1; x = 2"] = "attempt to assign to const variable 'x'",
    ["local x <close> = nil; return function() x = 2 end"] = "attempt to assign to const variable 'x'",
    ["local x <fixed> = 1"] = "unknown attribute 'fixed'",
    ["local a <close>, b <close>"] = "multiple to-be-closed variables in local list",
} do
    check.fails(message, assert, load(source))
end
check.fails("variable 'x' got a non-closable value", load("local x <close> = {}"))

local width <const>, height <const> = 6, 7
check.equal((function() return width * height end)(), 42)

local log
local function resource(name, failure)
    return setmetatable({}, {__close = function(_, problem)
        log[#log + 1] = problem and name .. ":" .. problem or name
        if failure then error(failure, 0) end
    end})
end

local function leave(how)
    local _ <close> = resource("outer")
    for _ in next, {1}, nil, resource("loop") do
        local _ <close> = resource("inner", how == "twice" and "second")
        if how == "break" then break end
        if how == "goto" then goto out end
        if how == "return" then return table.unpack{1, 2, 3} end
        if how ~= "end" then error("first", 0) end
    end
    ::out::
    return "after"
end

for _ = 1, 3 do
    for _, case in ipairs{
        {"end", "inner loop outer", {true, "after"}},
        {"break", "inner loop outer", {true, "after"}},
        {"goto", "inner loop outer", {true, "after"}},
        {"return", "inner loop outer", {true, 1, 2, 3}},
        {"error", "inner:first loop:first outer:first", {false, "first"}},
        {"twice", "inner:first loop:second outer:second", {false, "second"}},
    } do
        log = {}
        check.values(case[3], pcall(leave, case[1]))
        check.equal(table.concat(log, " "), case[2])
    end
end
