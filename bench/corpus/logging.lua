-- LuaLogging formats messages and tables at several levels.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-logging", "usr/share/lua/5.1")
local logging = require "logging"

local logger = logging.new(function(_, level, message)
    return logging.prepareLogMsg("%date %level %message\n", "today", level, message)
end)
logger:setLevel(logging.INFO)
for _ = 1, 200 do
    logger:debug(generate.sentence())
    logger:info("%s took %d ms", generate.word(), generate.random(100))
    logger[generate.pick{"info", "warn", "error"}](logger, generate.pick{generate.record, generate.sentence}())
end
