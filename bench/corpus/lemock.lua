-- LeMock records calls of mock objects and replays them.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-lemock", "usr/share/lua/5.1")
corpus.define{unpack = table.unpack, module = corpus.nothing, newproxy = function() return {} end}
require "lemock"

for _ = 1, 100 do
    local controller = rawget(_G, "controller")()
    local mock, names = controller:mock(), generate.list(2 + generate.random(6), generate.word)
    for i, name in ipairs(names) do
        mock[name .. i](i, controller.ANYARG)
        controller:returns(name):atleastonce()
    end
    controller:replay()
    for i, name in ipairs(names) do
        mock[name .. i](i, generate.word())
    end
    controller:verify()
end
