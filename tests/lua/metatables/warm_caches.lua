-- Every way of changing what an object inherits, after the lookup has been cached.
local check = require "check"

local function expect(object, expected)
    for _ = 1, 300 do
        if object.value ~= expected then
            error(("expected %s, got %s"):format(expected, object.value), 2)
        end
    end
end

local function answer()
    return "function"
end

-- Each gives an object that inherits from `class`, in one of the usual styles.
local styles = {
    function(class)
        return setmetatable({own = 1}, {__index = class})
    end,
    function(class)
        class.__index = class
        return setmetatable({own = 1}, class)
    end,
    function(class)
        local object = setmetatable({own = 1}, class)
        class.__index = class
        return object
    end,
    function(class)
        local shared = {__index = class, __len = answer}
        setmetatable({}, shared)
        return setmetatable({own = 1}, shared)
    end,
    function(class)
        return setmetatable({[0] = "a dictionary"}, {__index = class, __call = answer})
    end,
}

local function each_family(test)
    for _, derive in ipairs(styles) do
        for _, instantiate in ipairs(styles) do
            local base = {value = "base"}
            local derived = derive(base)
            local object = instantiate(derived)
            expect(object, "base")
            test(object, derived, base)
        end
    end
end

each_family(function(object, derived, base)
    base.value = "changed"
    expect(object, "changed")
    derived.value = "shadow"
    expect(object, "shadow")
    object.value = "own"
    expect(object, "own")
    object.value = nil
    expect(object, "shadow")
    rawset(derived, "value", nil)
    expect(object, "changed")
    base["val" .. "ue"] = nil
    expect(object, nil)
    base.value = false
    expect(object, false)
end)

each_family(function(object, derived)
    getmetatable(derived).__index = {value = "other base"}
    expect(object, "other base")
    setmetatable(derived, {__index = answer})
    expect(object, "function")
    setmetatable(derived, nil)
    expect(object, nil)
    setmetatable(derived, {__index = {value = "again"}})
    expect(object, "again")
end)

each_family(function(object, derived)
    local metatable = getmetatable(object)
    metatable[false] = "now a dictionary"
    metatable.__index = {value = "other class"}
    expect(object, "other class")
    rawset(metatable, "__index", answer)
    expect(object, "function")
    metatable.__index = nil
    expect(object, nil)
    metatable.__index = derived
    expect(object, "base")
    setmetatable(object, nil)
    expect(object, nil)
end)

-- Promises outlast the growth and rebuilding of a class.
each_family(function(object, derived, base)
    for i = 1, 200 do
        base["filler" .. i], derived["filler" .. i] = i, i
        derived["filler" .. i] = nil
    end
    expect(object, "base")
    derived.value = "shadow"
    expect(object, "shadow")
end)

-- One object's metatable changes, and its siblings stay as they were.
local class = {value = "class"}
local changed, sibling = styles[1](class), styles[1](class)
expect(changed, "class")
getmetatable(changed).__index = {value = "mine"}
expect(changed, "mine")
expect(sibling, "class")
class.value = "later"
expect(sibling, "later")
expect(styles[1](class), "later")

-- __newindex and __len appear after stores and lengths were cached.
local function fill(object)
    object.added, object[1] = 1, 1
    return #object
end
for _, instantiate in ipairs(styles) do
    local shared, log = {}, {}
    for _ = 1, 300 do
        fill(instantiate(shared))
    end
    local object = instantiate(shared)
    getmetatable(object).__newindex = log
    getmetatable(object).__len = answer
    check.equal(fill(object), "function")
    check.values({1, 1, n = 4}, log.added, log[1], rawget(object, "added"), rawget(object, 1))
end
