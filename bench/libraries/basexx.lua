-- basexx (lua-basexx): binary data to and from hexadecimal, base 32, base 64 and Z85.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local basexx = require "basexx"

local function make_byte()
    return string.char(generate.random(256) - 1)
end

local function make_data()
    return table.concat(generate.list(4 * generate.random(100), make_byte))
end

driver.run(30, generate.list(12, make_data), function(data)
    local texts = {}
    for i, encoding in ipairs{"hex", "base32", "crockford", "base64", "url64", "z85"} do
        texts[i] = basexx["to_" .. encoding](data)
        assert(basexx["from_" .. encoding](texts[i]) == data)
    end
    return texts
end)
