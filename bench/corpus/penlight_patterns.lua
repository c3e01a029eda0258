-- Penlight's parsers and expression builders: dates, input patterns, options and comprehensions.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-penlight", "usr/share/lua/5.1")
corpus.provide{lfs = {}}
local utils, sip, lapp, func = require "pl.utils", require "pl.sip", require "pl.lapp", require "pl.func"
utils.set_deprecation_func(corpus.nothing)
local Date, balanced, comprehend = require "pl.Date", require "pl.luabalanced", require "pl.comprehension".new()
local class, tablex, path = require "pl.class", require "pl.tablex", require "pl.path"
local word, random = generate.word, generate.random

local Shape = class()
function Shape:_init(size) self.size = size end
local Square = class(Shape)
function Square:_init(size) self:super(size) end

local USAGE = "Tool\n  -v,--verbose  Talk\n  -n (default 3)  Count\n  -o,--out (string)  File\n  <names...> (string)"
for _ = 1, 40 do
    local iso = Date.Format "yyyy-mm-dd HH:MM"
    iso:tostring(iso:parse(("20%02d-%02d-%02d 10:30"):format(random(30), random(12), random(28))):add{day = 3})
    Date.Format():parse(("%d Apr 2012 %dpm"):format(random(28), random(11)))
    sip.match("$v{name} = ($i{x},$f{y}) $q{text}", ("%s = (%d,2.5) '%s'"):format(word(), random(99), word()), {})
    lapp.process_options_string(USAGE, {"-n", tostring(random(9)), "--out", word(), word(), word()})
    balanced.gsub(generate.lua_module(1), function(_, text) return text end)
    comprehend(("x * %d for x if x > 3"):format(random(20)))(tablex.range(1, 8))
    tablex.map(func.I(func._1 * random(9) + 1), tablex.range(1, 5))
    Square(random(9)):is_a(Shape)
    path.splitext(path.normpath(path.join("/usr", word(), "..", word() .. ".lua")))
end
