-- Runs a workload on one of Debian's pure-Lua libraries. Requiring this module makes those
-- libraries loadable, and C modules not.
local workload = require "workload"

local driver = {}

-- Many packages ship only for older versions of Lua, yet run unchanged on 5.4.
local versions = _VERSION == "Lua 5.1" and {"5.1"} or {"5.4", "5.3", "5.1"}
for _, version in ipairs(versions) do
    package.path = package.path .. (";/usr/share/lua/@/?.lua;/usr/share/lua/@/?/init.lua"):gsub("@", version)
end
package.cpath = ""

-- Folds plain data into the checksum, whatever its order under pairs and its kinds of number.
local function add_value(value)
    if type(value) == "table" then
        local names = {}
        for key in pairs(value) do
            if type(key) == "string" then
                names[#names + 1] = key
            end
        end
        table.sort(names)
        for _, name in ipairs(names) do
            workload.add_text(name)
            add_value(value[name])
        end
        for _, item in ipairs(value) do
            add_value(item)
        end
        workload.add(#names)
    else
        workload.add_text(type(value) == "number" and ("%.10g"):format(value) or tostring(value))
    end
end

-- Each round passes every input to `process`, which returns plain data. Only the first round and
-- the last are checksummed, so that the time is the library's and the result covers every tier.
function driver.run(default_rounds, inputs, process)
    local rounds = workload.rounds(default_rounds)
    for round = 1, rounds do
        for _, input in ipairs(inputs) do
            local result = process(input)
            if round == 1 or round == rounds then
                add_value(result)
            end
        end
    end
    workload.finish()
end

return driver
