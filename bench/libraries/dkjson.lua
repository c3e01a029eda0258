-- dkjson (lua-dkjson): encodes records as JSON, compact and indented, and decodes them.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local json = require "dkjson"

driver.run(45, generate.list(20, generate.list, 10, generate.record), function(records)
    local compact, indented = json.encode(records), json.encode(records, {indent = true})
    return {#compact, #indented, (json.decode(compact)), (json.decode(indented))}
end)
