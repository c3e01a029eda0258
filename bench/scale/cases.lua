-- Usage: ENGINE cases.lua NAME SIZE FILE
-- Programs whose time and memory must grow in proportion to their size. Each checks its result.
-- A case with a `write` function first has that make FILE, outside the measurement.
local cases = {}

local function case(name, size, run, write)
    cases[#cases + 1] = {name = name, size = size, run = run, write = write}
end

case("data-file-bytes", 50000000, function(_, path)
    local records = dofile(path)
    assert(records[#records].id == #records)
end, function(bytes, file)
    file:write("return {\n")
    for id = 1, math.huge do
        file:write(('  {id = %d, name = "user%d", score = %.2f, tags = {"t%d", "t%d"}, active = %s},\n')
            :format(id, id, id * 0.37 % 1000, id % 50, id % 7, id % 3 == 0))
        if id % 100 == 0 and file:seek() >= bytes then
            break
        end
    end
    file:write("}\n")
end)

case("constants", 1000000, function(count, path)
    assert(dofile(path) == count * (count + 1) / 2 + count / 2)
end, function(count, file)
    file:write("local sum = 0\n")
    for i = 1, count do
        file:write("sum = sum + ", i, ".5\n")
    end
    file:write("return sum\n")
end)

local function fill_and_walk(count, key_of)
    local set, sum = {}, 0
    for i = 1, count do
        set[key_of(i)] = i
    end
    for _, value in pairs(set) do
        sum = sum + value
    end
    assert(sum == count * (count + 1) // 2)
end

case("integer-keys", 10000000, function(count)
    fill_and_walk(count, function(i) return i * 7919 end)
end)

case("string-keys", 10000000, function(count)
    fill_and_walk(count, function(i) return "key" .. i end)
end)

case("key-sets", 1000000, function(count)
    local all = {}
    for i = 1, count do
        all[i] = {["a" .. i % 1000] = 1, ["b" .. i // 1000] = 2, kind = 3}
    end
    assert(all[count]["b" .. count // 1000] == 2)
end)

-- Each chunk runs long enough to get counters, and has a key of its own to use up the shapes.
case("loads", 1000000, function(count)
    for i = 1, count do
        local text = "local t = {k%d = 0} for i = 1, 8 do t.k%d = t.k%d + i end return t.k%d + %d"
        assert(load(text:format(i, i, i, i, i))() == 36 + i)
    end
end)

-- More classes than there are numbers for: half stay alive, and half are changed while in use.
case("classes", 1000000, function(count)
    local objects = {}
    for i = 1, count do
        local class = {get = function() return i end}
        local metatable = {__index = class}
        local object = setmetatable({}, metatable)
        assert(object:get() == i)
        if i % 2 == 0 then
            objects[i // 2] = object
        else
            metatable.__len = class.get
            assert(#object == i)
        end
    end
    assert(objects[1]:get() == 2)
end)

case("concatenated-pieces", 10000000, function(count)
    local pieces = {}
    for i = 1, count do
        pieces[i] = i % 2 == 0 and "piece" or i % 10
    end
    local text = table.concat(pieces, ",")
    for _ = 1, 10 do
        text = "<" .. text .. ">"
    end
    assert(#text == 4 * count + 19)
end)

case("ephemeron-chain", 1000000, function(count)
    local links, first = setmetatable({}, {__mode = "k"}), {}
    local key = first
    for _ = 1, count do
        links[key] = {}
        key = links[key]
    end
    collectgarbage()
    key = first
    for _ = 1, count do
        key = assert(links[key])
    end
end)

case("coroutines", 100000, function(count)
    local function counter(total)
        while true do
            total = total + coroutine.yield(total)
        end
    end
    local all = {}
    for i = 1, count do
        all[i] = coroutine.wrap(counter)
    end
    for round = 1, 10 do
        for i = 1, count do
            assert(all[i](1) == round)
        end
    end
end)

case("queue-operations", 20000000, function(count)
    local queue, first, last = {}, 1, 0
    for i = 1, count do
        last = last + 1
        queue[last] = i
        if i > 1000 then
            assert(queue[first] == first)
            queue[first] = nil
            first = first + 1
        end
    end
end)

case("field-toggles", 50000000, function(count)
    local object = {name = "switch"}
    for i = 1, count do
        object.pending = i
        object.pending = nil
    end
    assert(next(object, "name") == nil)
end)

local name, size, path = ...
for _, chosen in ipairs(cases) do
    if chosen.name == name then
        return chosen.run(math.tointeger(size), path)
    end
end
return cases
