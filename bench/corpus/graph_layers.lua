-- PGF lays out graphs in layers, trees and circles.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)

local lay_out = require "graphs"
for _ = 1, 3 do
    lay_out("layered layout", 16, 6)
    lay_out("tree layout", 60, 0)
    lay_out("simple necklace layout", 30, 5)
end
