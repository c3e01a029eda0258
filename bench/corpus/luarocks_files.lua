-- LuaRocks checks rockspecs, parses dependencies, and writes manifests.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("luarocks", "usr/share/lua/5.1")
corpus.provide{["luarocks.core.cfg"] = {arch = "linux-x86_64", lua_version = "5.4"}, ["luarocks.fs"] = {}}
local persist, queries = require "luarocks.persist", require "luarocks.queries"
local util, dir, rockspecs = require "luarocks.util", require "luarocks.dir", require "luarocks.type.rockspec"
local word, random = generate.word, generate.random

local function make_dependency()
    return ("%s %s %d.%d"):format(word(), generate.pick{">=", "~>", "=="}, random(5), random(9))
end

for _ = 1, 60 do
    local rockspec = {package = word(), version = random(9) .. ".0-1", source = {url = "git://host/" .. word()},
        description = {summary = generate.sentence(), license = "MIT"},
        dependencies = generate.list(3, make_dependency),
        build = {type = "builtin", modules = {[word()] = dir.normalize(dir.path("src", ".", word() .. ".lua"))}}}
    assert(rockspecs.check(rockspec, {}))
    for _, dependency in ipairs(rockspec.dependencies) do
        tostring(queries.from_dep_string(dependency))
    end
    util.deep_merge(rockspec, {build = {variables = {CFLAGS = "$(CFLAGS) -O2"}}})
    util.variable_substitutions(rockspec.build.variables, {CFLAGS = "-g"})
    persist.save_from_table_to_string(rockspec, rockspecs.order)
    util.show_table(generate.record(), "record")
end
