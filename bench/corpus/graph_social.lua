-- PGF lays out graphs with its framework for forces.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)

local lay_out = require "graphs"
rawset(_G, "lib", require "pgf.gd.lib")
lay_out("spring electric no coarsen layout", 12, 4)
lay_out("social closeness layout", 10, 4)
lay_out("jedi spring electric layout", 12, 4)
