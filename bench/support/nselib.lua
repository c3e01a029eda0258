-- Makes Nmap's scripting library loadable without Nmap.
local corpus = require "corpus"

corpus.use("nmap-common", "usr/share/nmap/nselib")
corpus.provide{
    nmap = {registry = {args = {}}, socket = {}, debugging = function() return 0 end},
    unittest = {testing = corpus.nothing},
}
rawset(require "stdnse", "silent_require", require)
