-- PGF embeds planar graphs.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)

local lay_out = require "graphs"
for _ = 1, 3 do
    lay_out("planar layout", 9, 2)
end
