-- luacas, a computer algebra system, runs its own tests.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"

corpus.use("texlive-luatex", "usr/share/texlive/texmf-dist/tex/lualatex/luacas")
corpus.define{print = corpus.nothing}
require "test.luacas-main"
