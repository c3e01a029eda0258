-- Closing runs pending variables; a failed coroutine keeps its frames and variables until then.
local check = require "check"

local log
local function closer(name, failure)
    return setmetatable({}, {
        __close = function(_, thrown)
            log[#log + 1] = name .. ":" .. tostring(thrown)
            if failure then
                error(failure, 0)
            end
        end,
    })
end
local function start(action, failure)
    log = {}
    local co = coroutine.create(function()
        local _ <close> = closer("outer")
        local _ <close> = closer("inner", failure)
        action("thrown", 0)
    end)
    coroutine.resume(co)
    collectgarbage()
    return co
end

local co = start(coroutine.yield)
check.values({ true }, coroutine.close(co))
check.equal(table.concat(log, " "), "inner:nil outer:nil")
check.equal(coroutine.status(co), "dead")

co = start(coroutine.yield, "from inner")
check.values({ false, "from inner" }, coroutine.close(co))
check.equal(table.concat(log, " "), "inner:nil outer:from inner")

co = start(error)
check.equal(#log, 0)
assert(debug.traceback(co):find("closing.lua:20:", 1, true))
check.values({ false, "thrown" }, coroutine.close(co))
check.equal(table.concat(log, " "), "inner:thrown outer:thrown")
check.values({ true }, coroutine.close(co))

co = coroutine.create(print)
check.values({ true }, coroutine.close(co))
check.values({ false, "cannot resume dead coroutine" }, coroutine.resume(co))
