-- inifile writes and reads configuration files.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-inifile", "usr/share/lua/5.1")
local inifile = require "inifile"

for _ = 1, 60 do
    local lines = {}
    for i = 1, 50 do
        local value = generate.pick{generate.sentence(), generate.word(), generate.random(9999), "true"}
        lines[i] = i % 8 == 1 and "[" .. generate.word() .. i .. "]"
            or generate.random(8) == 1 and "; " .. value or generate.word() .. "=" .. value
    end
    inifile.save("", inifile.parse(table.concat(lines, "\n") .. "\n", "memory"), "memory")
end
