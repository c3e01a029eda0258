-- llmk parses its configuration, which is TOML.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("texlive-extra-utils", "usr/share/texlive/texmf-dist/scripts/light-latex-make")
corpus.provide{lfs = {}, md5 = {}}

-- The program keeps its modules to itself, and ends by running its command line.
local llmk
local environment = setmetatable({assert = function(cli, ...)
    if type(cli) == "table" and cli.exec then
        llmk, cli.exec = select(2, debug.getlocal(2, 1)), corpus.nothing
    end
    return assert(cli, ...)
end}, {__index = _G})
assert(loadfile(folder .. "llmk.lua", "t", environment))()

local function make_table()
    local record = generate.record()
    return ('[programs.%s%d] # %s\ncommand = "%s"\nargs = ["%s"]\nrepeats = %d\nforce = %s\n'):format(
        generate.word(), record.id, generate.word(), record.name, table.concat(record.tags, '", "'), record.id,
        record.active):gsub("%d+%]", "]")
end

for _ = 1, 100 do
    llmk.parser.parse_toml("source = 'main.tex'\n" .. make_table(), {"llmk.toml", 1})
end
