-- lyaml turns events into tables and back, and finds the type of each scalar.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-yaml", "usr/share/lua/5.1")

-- In place of LibYAML, whose text is left out: the parser replays what the emitter was given.
local events = {}
corpus.provide{yaml = {
    emitter = function()
        events = {}
        return {emit = function(event)
            event.start_mark = {line = 0, column = 0}
            events[#events + 1] = event
            return true, ""
        end}
    end,
    parser = function()
        local position = 0
        return function()
            position = position + 1
            return events[position]
        end
    end,
}}
local yaml = require "lyaml"

for _ = 1, 100 do
    yaml.load(yaml.dump{generate.record()})
end
