-- LDoc reads the comments of a module of Penlight, and prints them.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"

require "driver"

-- In place of LuaFileSystem: names with a dot are files.
corpus.provide{lfs = {currentdir = function() return "/" end, chdir = tostring, mkdir = tostring,
    symlinkattributes = corpus.nothing,
    attributes = function(path, what)
        local is_file = path:find "%.%a+$"
        local facts = (not is_file or io.open(path)) and {mode = is_file and "file" or "directory"} or nil
        return facts and (what and facts[what] or facts)
    end}}
require "pl.utils".set_deprecation_func(corpus.nothing)

corpus.define{arg = {[0] = "/usr/bin/ldoc", "--dump", "--verbose", (package.searchpath("pl.List", package.path))}}
-- It warns of each reference to another module.
rawset(io, "stderr", io.stdout)
dofile "/usr/bin/ldoc"
