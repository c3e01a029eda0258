-- Functions that between them allocate in every way, for allocation_failure_test.c. Each returns the
-- same string whenever it runs to its end, even after a run that stopped halfway, and passes on any
-- error that it catches.
local Point = {}
Point.__index = Point
function Point.__add(a, b) return setmetatable({x = a.x + b.x, y = a.y + b.y}, Point) end
function Point:text() return self.x .. "," .. self.y end

local function pass(succeeded, ...)
    if not succeeded then
        error((...), 0)
    end
    return ...
end

local function objects()
    local sum = setmetatable({x = 0, y = 0}, Point)
    for i = 1, 4 do
        sum = sum + setmetatable({x = i, y = i / 2}, {__index = Point, __add = Point.__add})
        sum.a, sum.b, sum.c, sum.d = i, {i}, {}, i
    end
    return sum:text()
end

-- These outlive a failure, so whatever it leaves in them is seen by the next run.
local lasting, queue = {}, {}

local function lasting_tables()
    for key, value in pairs(lasting) do
        assert(lasting[key] == value)
        lasting[key] = nil
    end
    assert(#lasting == 0 and queue[#queue + 1] == nil)
    for i = 40, 1, -1 do
        lasting[i], lasting["k" .. i % 9], lasting[(1 << 60) + i % 3] = i, i, i
    end
    queue = {}
    for i = 1, 2100 do
        queue[i], queue[i - 5] = i, nil
    end
    return #lasting .. ":" .. queue[2100]
end

local function closures_and_varargs()
    local function spread(...) return {...}, select("#", ...) end
    local hash, getters = 1 << 55, {}
    for i = 1, 5 do
        hash = hash * 31 + i
        getters[i] = function() return hash + i end
    end
    local list, count = spread(getters[1](), getters[5](), table.unpack(getters))
    return list[1] .. list[2] .. count
end

local function strings()
    local text = ("word "):rep(150):gsub("%w+", string.upper)
    local packed = string.pack("i8z", 1 << 62, text:sub(1, 50))
    local pieces = {("%5.2f %q"):format(1.5, packed), utf8.char(228, 8364), os.date("!%Y", 0)}
    for key, value in ("ab=12, cd=34"):gmatch("(%w+)=(%w+)") do
        table.insert(pieces, key .. value .. string.unpack("i8", packed))
    end
    table.sort(pieces, function(a, b) return a:reverse() < b:reverse() end)
    return table.concat(pieces, text)
end

local function coroutines()
    local closed = {}
    local worker = coroutine.create(function(first)
        local _ <close> = setmetatable({}, {__close = function() closed[1] = "closed" end})
        for word in coroutine.wrap(function() coroutine.yield("in" .. first) end) do
            coroutine.yield({word})
        end
    end)
    local result = pass(coroutine.resume(worker, 1))
    pass(coroutine.close(worker))
    return result[1] .. closed[1]
end

local function errors()
    local _, message = xpcall(function() return #lasting.missing end, debug.traceback)
    if not message:find("stack traceback") then
        error(message, 0)
    end
    return message:match("attempt[^\n]*") or error("not enough memory", 0)
end

local function chunks()
    local made = assert(load("local a = ... return function() return {a, 'constant', 1 << 60} end"))
    local copy = assert(load(string.dump(made), "=copy", "b"))
    local _, message = load("x = = 1")
    return copy(7)()[2] .. (message:match("unexpected.*") or error(message, 0))
end

local function weak_and_finalized()
    local cache, key = setmetatable({}, {__mode = "k"}), setmetatable({}, {__gc = type})
    cache[key], cache[{}] = {key}, {}
    collectgarbage()
    return tostring(cache[key][1] == key)
end

local function files()
    local file <close> = assert(io.tmpfile())
    file:write(("long"):rep(200), "\n", 1 << 60, " rest"):seek("set")
    return table.concat({file:read("l", "n", "a")}, "|")
end

return {
    objects, lasting_tables, closures_and_varargs, strings, coroutines, errors, chunks,
    weak_and_finalized, files,
}
