-- PGF lays out graphs by simulating springs.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)

local lay_out = require "graphs"
lay_out("spring Hu 2006 layout", 14, 5)
lay_out("spring electrical Hu 2006 layout", 20, 8)
lay_out("spring electrical Walshaw 2000 layout", 20, 8)
