-- Finalizers run once, in reverse order of registration, on objects that are still whole.
local check = require "check"

local log = {}
local logging = { __gc = function(object) log[#log + 1] = object.contents[1] end }
local function make_garbage()
    local objects = {}
    for i = 1, 4 do
        objects[i] = setmetatable({ contents = { i } }, logging)
    end
    objects[5] = setmetatable({}, { __gc = error })
    setmetatable(objects[1], logging)
    local late = {}
    objects[6] = setmetatable({ contents = { "registered too late" } }, late)
    late.__gc = logging.__gc
    return #objects
end
make_garbage()
collectgarbage()
collectgarbage()
check.equal(table.concat(log, " "), "4 3 2 1")

-- While its finalizer runs, an object is gone from weak values but is still a weak key.
local values, keys = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
local seen
local function make_observer()
    local object = setmetatable({}, {
        __gc = function(self)
            seen = { value = values[1], property = keys[self][1], yields = coroutine.isyieldable() }
        end,
    })
    values[1], keys[object] = object, { "property" }
end
make_observer()
coroutine.wrap(collectgarbage)()
check.values({ nil, "property", false, n = 3 }, seen.value, seen.property, seen.yields)
collectgarbage()
check.equal(next(keys), nil)

-- A finalizer can register its object again.
local runs = 0
local function make_phoenix()
    setmetatable({}, {
        __gc = function(self)
            runs = runs + 1
            if runs < 3 then
                setmetatable(self, getmetatable(self))
            end
        end,
    })
end
make_phoenix()
for _ = 1, 5 do
    collectgarbage()
end
check.equal(runs, 3)

-- The slots of a call or an operand that is still pending keep nothing alive.
do
    local count = 0
    local counted = {__gc = function() count = count + 1 end}
    local object = {}
    function object.pass(_, ...) return ... end
    local function collected()
        count = 0
        collectgarbage()
        return count
    end
    local function under_call()
        setmetatable({}, counted)
        local one = 1
        return one, (object.pass(one, collected()))
    end
    local function under_method()
        setmetatable({}, counted)
        local one = 1
        return one, object:pass(collected())
    end
    local function under_operands(one)
        setmetatable({}, counted)
        return one, 2, one, collected()
    end
    for _ = 1, 4 do
        collectgarbage()
        check.values({1, 1}, under_call())
        check.values({1, 1}, under_method())
        check.values({1, 2, 1, 1}, under_operands(1))
    end
end
