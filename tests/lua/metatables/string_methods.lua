-- The methods of strings follow every change to the string table and metatable.
local check = require "check"

local function expect(expected)
    for _ = 1, 300 do
        check.equal(("text").custom, expected)
    end
end

local metatable = getmetatable("")
expect(nil)
rawset(metatable.__index, "custom", 1)
expect(1)
metatable.__index = {custom = 2}
expect(2)
metatable.__index = string
expect(1)
debug.setmetatable("", {__index = setmetatable({}, {__index = {custom = 3}})})
expect(3)
debug.setmetatable("", metatable)
expect(1)
rawset(string, "custom", 4)
expect(4)
