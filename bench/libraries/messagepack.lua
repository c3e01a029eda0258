-- lua-MessagePack (lua-messagepack): packs and unpacks records. LuaJIT loads its edition for 5.1.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local messagepack = require "MessagePack"

driver.run(170, generate.list(30, generate.list, 10, generate.record), function(records)
    return messagepack.unpack(messagepack.pack(records))
end)
