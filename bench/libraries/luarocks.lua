-- LuaRocks' version logic (luarocks): parses versions, sorts them, and matches constraints.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local vers = require "luarocks.core.vers"

local random, pick = generate.random, generate.pick

-- Parsing is cached by the library, so this is mostly comparison, through metamethods. Every
-- version has a revision: without one the library's order is not transitive.
local function make_version()
    return ("%d.%d%s-%d"):format(random(5), random(12), pick{"", "." .. random(9), "rc" .. random(3), "beta1"},
        random(3))
end

local function make_constraint()
    return {op = pick{">=", ">=", "<", "~=", "~>", "<="}, version = random(5) .. "." .. random(12)}
end

local function make_package()
    return {versions = generate.list(60, make_version), needs = generate.list(12, generate.list, 2, make_constraint)}
end

local function newer(a, b)
    if vers.compare_versions(a, b) then
        return true
    end
    return not vers.compare_versions(b, a) and a > b
end

driver.run(160, generate.list(10, make_package), function(package)
    local sorted, matches = {}, {}
    for i, version in ipairs(package.versions) do
        sorted[i] = version
    end
    table.sort(sorted, newer)
    for i, constraints in ipairs(package.needs) do
        matches[i] = 0
        for _, version in ipairs(sorted) do
            if vers.match_constraints(vers.parse_version(version), constraints) then
                matches[i] = matches[i] + 1
            end
        end
    end
    return {sorted, matches}
end)
