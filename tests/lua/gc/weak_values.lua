-- Weak values go when they are unreachable, from every part of a table. Strings and numbers stay.
local check = require "check"

local kept = {}
local long = ("x"):rep(100)
local function fill(weak)
    weak[1], weak[2], weak[3] = kept, {}, {}
    weak.object, weak.closure = {}, function() return weak end
    weak.kept, weak.short, weak.long, weak.big = kept, "a" .. #long, long .. "y", math.maxinteger - #long
end

for _, extra_key in ipairs({ "field", 0.5 }) do
    local weak = setmetatable({ [extra_key] = true }, { __mode = "v" })
    fill(weak)
    collectgarbage()
    check.values({ kept, n = 5 }, weak[1], weak[2], weak[3], weak.object, weak.closure)
    check.equal(#weak, 1)
    check.values({ kept, "a100", long .. "y", math.maxinteger - 100 },
        weak.kept, weak.short, weak.long, weak.big)
end

-- An old table loses a new value without a full collection being asked for.
local old = setmetatable({}, { __mode = "v" })
collectgarbage()
fill(old)
while old.object do
    collectgarbage("step", 0)
end
check.equal(old.kept, kept)

-- What objects inherit from a weak table goes too, however often it was looked up.
local class = setmetatable({}, { __mode = "v" })
local instance = setmetatable({}, { __index = class })
local function look_up()
    fill(class)
    local held = class.object
    for _ = 1, 100 do
        assert(instance.object == held or not held)
    end
end
look_up()
collectgarbage()
check.equal(instance.object, nil)
