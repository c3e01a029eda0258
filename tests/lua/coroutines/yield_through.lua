-- A coroutine yields from inside pcall, metamethods, iterators and closing variables.
local check = require "check"

local yield = coroutine.yield
local object = setmetatable({}, {
    __index = function(_, key) return yield(key) end,
    __add = function() return yield("add") end,
    __close = function() yield("close") end,
})
local run = coroutine.wrap(function()
    local sum = object.field + (object + 1)
    for value in yield, "iterate" do
        sum = sum + value
    end
    local _, thrown = pcall(function()
        local _ <close> = object
        error(yield("pcall"))
    end)
    return sum + thrown
end)
check.equal(run(), "field")
check.equal(run(1), "add")
check.equal(run(10), "iterate")
check.equal(run(100), "iterate")
check.equal(run(nil), "pcall")
check.equal(run(1000), "close")
check.equal(run(), 1111)
