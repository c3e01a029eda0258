-- For memory_test.c: takes memory in each way that a script can, until there is none. Each time that
-- must be a catchable error, after which dropping the data is enough to go on. Prints the ways' names.
local function deep(depth)
    return depth == 0 and coroutine.yield() or deep(depth - 1) + 1
end

local FINALIZED, WEAK_KEYS = {__gc = type}, {__mode = "k"}
local LONG_CHUNK = "return function() end, {" .. ("{x = 1.5, 'text'},"):rep(5000) .. "}"

local function suspended(body, argument)
    local thread = coroutine.create(body)
    assert(coroutine.resume(thread, argument))
    return thread
end

-- Each makes one more thing, which is kept.
local ways = {
    {"tables", function(i) return {i} end},
    {"closures", function(i) return function() return i end end},
    {"short strings", function(i) return "s" .. i end},
    {"large integers", function(i) return (1 << 60) + i end},
    {"keys", function(i, kept) kept[i + 0.5] = i end},
    {"a long string", function(i, kept) return (kept[i - 1] or "x"):rep(2) end},
    {"a buffer", function(i, kept) return ((kept[i - 1] or "xx"):gsub(".+", "%0%0")) end},
    {"a line", function() return io.lines("/dev/zero")() end},
    {"a list", function(_, kept) kept.head = {"a" .. #kept, {}, {}, kept.head} end},
    {"finalizers", function() return setmetatable({}, FINALIZED) end},
    {"weak tables", function() return setmetatable({}, WEAK_KEYS) end},
    {"ephemerons", function(_, kept)
        kept.links = kept.links or setmetatable({}, WEAK_KEYS)
        local key = {}
        kept.links[key], kept.first = kept.first or key, key
    end},
    {"small chunks", function(i) return assert(load("return " .. i)) end},
    {"code behind a closure", function() return (assert(load(LONG_CHUNK))()) end},
    {"one chunk", function(i) assert(load("return {" .. ("{},"):rep(1 << i) .. "}"))() end},
    {"a string in a chunk", function(i) assert(load("return '\\n" .. ("x"):rep(1 << i) .. "'")) end},
    {"coroutines", function() return suspended(coroutine.yield) end},
    {"deep coroutines", function() return suspended(deep, 50000) end},
    -- Last, since their keys stay for good, scattered over the heap.
    {"shapes", function(i) return assert(load("return {key" .. i .. " = 1}"))(), ("x"):rep(999) end},
}

local function exhaust(make)
    local kept = {}
    for i = 1, math.huge do
        local first, second = make(i, kept)
        kept[i] = second and {first, second} or first
    end
end

-- The data outlives the error here, and is dropped without a collection.
do
    local kept = {}
    assert(not pcall(function()
        while true do
            kept = {kept}
        end
    end))
    kept = {}
    for i = 1, 10000 do
        kept[i] = {"after" .. i}
    end
end

for _, way in ipairs(ways) do
    local _, message = pcall(exhaust, way[2])
    assert(message:find("not enough memory"), message)
    local again = {}
    for i = 1, 400 do
        again[i] = ("x"):rep(10000)
    end
    assert(#again == 400)
    print(way[1])
end

for line in io.lines("/proc/self/status") do
    io.write(line:match("^VmHWM:%s*(%d+)") or "")
end
