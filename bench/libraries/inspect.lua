-- inspect (lua-inspect): renders nested tables, with shared parts and cycles, as text.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local inspect = require "inspect"

local function make_team()
    local team = {members = generate.list(8, generate.record)}
    for _, member in ipairs(team.members) do
        member.team, member.mentor = team, team.members[1]
    end
    return team
end

driver.run(80, generate.list(20, make_team), function(team)
    return {inspect(team), inspect(team, {depth = 3, indent = "\t"})}
end)
