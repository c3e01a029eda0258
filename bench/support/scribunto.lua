-- Makes the libraries of MediaWiki's Lua modules loadable without MediaWiki, and returns `mw`.
local corpus = require "corpus"

corpus.use("mediawiki", "usr/share/mediawiki/extensions-core/Scribunto/includes/engines/LuaCommon/lualib")
local mw = {}
corpus.define{mw = mw, unpack = table.unpack}
mw.ustring = require "ustring/ustring"
return mw
