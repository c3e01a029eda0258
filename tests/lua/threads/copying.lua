local check = require "check"
local thread = require "tvm.thread"

local channel = thread.channel()
local function copy(value)
    channel:send(value)
    return channel:receive()
end

-- Cycles and shared tables keep their form, as values and as keys.
local shared = {}
local original = {left = shared, right = shared, [shared] = "key", [1.5] = -0.0, [true] = 0 / 0}
original.self = original
local copied = copy(original)
assert(copied ~= original and copied.left ~= shared)
assert(copied.self == copied and copied.left == copied.right)
check.values({"key", -math.huge, 0 / 0}, copied[copied.left], 1 / copied[1.5], copied[true])
assert(thread.spawn(function(a, b) return a == b end, shared, shared):join())

-- The border and the order of keys are the original's.
local function keys(t)
    local list = {}
    for key in pairs(t) do
        list[#list + 1] = tostring(key)
    end
    return table.concat(list, " ")
end
local mixed = {1, nil, 3, z = 1, a = 2, [100] = 3}
check.values({3, keys(mixed)}, #copy(mixed), keys(copy(mixed)))
for _, text in ipairs({"", "a\0b", ("long"):rep(1000)}) do
    check.equal(copy(text), text)
end

-- There is no limit to depth.
local list = nil
for i = 1, 20000 do
    list = {value = i, next = list}
end
local length = 0
list = copy(list)
while list do
    length, list = length + 1, list.next
end
check.equal(length, 20000)

-- Metatables and functions go along.
local Point = {norm = function(self) return math.sqrt(self.x ^ 2 + self.y ^ 2) end}
Point.__index = Point
check.equal(thread.spawn(function(p) return p:norm() end, setmetatable({x = 3, y = 4}, Point)):join(), 5.0)
check.equal(copy(load(string.dump(function() return math.pi end, true)))(), math.pi)

-- A refusal says what, and where it is.
check.fails("cannot copy a function that captures the local 'shared' to another thread (argument #1)",
    thread.spawn, function() return shared end)
check.fails("captures the local '_ENV'", copy, load("return x", "", "t", {}))
check.fails("cannot copy a C function to another thread (argument #3, at .list[2])",
    thread.spawn, function() end, 1, {list = {1, print}})
check.fails("a FILE* value to another thread (message, at .(metatable).(a key))",
    copy, setmetatable({}, {[io.stdout] = true}))
check.fails("a coroutine to another thread (message, at ...b.c.d.e.f.g)",
    copy, {a = {b = {c = {d = {e = {f = {g = coroutine.create(print), channel}}}}}}})
local refused = thread.spawn(function() return 1, print end)
check.fails("a C function to another thread (result #2)", refused.join, refused)
check.fails("a tvm.thread value", copy, refused)
check.equal(copy("still works"), "still works")
