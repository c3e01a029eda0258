-- lua_cliargs (lua-cliargs): defines a command line, and parses good and bad uses of it.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local new_parser = require "cliargs.core"

local function make_parser()
    local parser = new_parser()
    parser:set_name("convert")
    parser:set_description("Converts pictures.")
    parser:argument("OUTPUT", "the file to write")
    parser:splat("INPUTS", "the files to read", nil, 5)
    parser:option("-q, --quality=PERCENT", "how much detail to keep", "80")
    parser:option("-f, --filter=NAME", "a filter to apply; may be repeated", {})
    parser:option("--comment=TEXT", "stored in the output")
    parser:flag("-v, --verbose", "say what happens")
    parser:flag("--[no-]strip", "drop the metadata", true)
    return parser
end

local function make_line()
    local words = {}
    for i = 1, generate.random(5) do
        words[i] = generate.pick{"-v", "--no-strip", "--quality=" .. generate.random(100),
            "--filter=" .. generate.word(), "-f=" .. generate.word(), "--comment=" .. generate.word()}
    end
    if generate.random(10) == 1 then
        words[#words + 1] = "--" .. generate.word()
    end
    for _ = 1, 1 + generate.random(3) do
        words[#words + 1] = generate.word() .. ".png"
    end
    return words
end

driver.run(160, generate.list(30, generate.list, 20, make_line), function(lines)
    local parser = make_parser()
    local results = {parser.printer.generate_help()}
    for _, words in ipairs(lines) do
        local options, problem = parser:parse(words)
        results[#results + 1] = options or problem
    end
    return results
end)
