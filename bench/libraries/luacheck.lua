-- luacheck (lua-check): parses and analyses modules, and words its warnings.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local luacheck = require "luacheck"

driver.run(40, generate.list(4, generate.lua_module, 8), function(source)
    local report = luacheck.check_strings({source}, {std = "lua53"})
    assert(report.errors == 0 and report.fatals == 0)
    local messages = {}
    for i, warning in ipairs(report[1]) do
        messages[i] = ("%d:%d: %s"):format(warning.line, warning.column, luacheck.get_message(warning))
    end
    table.sort(messages)
    return messages
end)
