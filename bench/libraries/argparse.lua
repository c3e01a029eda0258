-- argparse (lua-argparse): builds a parser with subcommands, parses command lines, writes help.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local argparse = require "argparse"

local function make_parser()
    local parser = argparse("parcel", "Builds and ships parcels."):command_target("command")
    parser:flag("-v --verbose", "Say more."):count("*")
    parser:option("-C --directory", "Start in this folder.", ".")
    local build = parser:command("build b", "Build the targets.")
    build:argument("targets", "What to build."):args("+")
    build:option("-j --jobs", "Work in parallel.", "1"):convert(tonumber)
    build:option("-D --define", "Set a variable."):count("*")
    build:mutex(build:flag("--debug", "Keep symbols."), build:flag("--release", "Optimize."))
    local ship = parser:command("ship", "Send a parcel.")
    ship:argument("parcel", "What to send.")
    ship:option("--speed", "How fast."):choices{"slow", "fast"}
    ship:option("--size", "Width and height."):args(2):convert(tonumber)
    return parser
end

local function make_line()
    local word, pick = generate.word, generate.pick
    local line = pick{"", "-vv", "--verbose -C " .. word()} .. " " .. pick{
        ("build %s %s -j%d -D %s %s"):format(word(), word(), generate.random(16), word(), pick{"--debug", "--release"}),
        ("b --define=%s -D%s %s %s"):format(word(), word(), word(), pick{"", "--debug --release"}),
        ("ship %s --speed %s --size %d 4"):format(word(), pick{"slow", "fast", "warp"}, generate.random(99)),
    }
    local words = {}
    for each in line:gmatch("%S+") do
        words[#words + 1] = each
    end
    return words
end

driver.run(140, generate.list(15, generate.list, 12, make_line), function(lines)
    local parser = make_parser()
    local results = {parser:get_help()}
    for _, words in ipairs(lines) do
        local ok, options = parser:pparse(words)
        results[#results + 1] = ok and options
    end
    return results
end)
