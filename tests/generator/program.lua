-- The program for a seed: some state, some functions, and a script of episodes that call `work`,
-- first to warm it up and then with its world changed.
--
-- Each program takes the core and only a few other themes. Their features then meet often, and the
-- program stays small enough to compile quickly.
local expand = require "expand"

local THEME_NAMES = {
    "numbers", "control", "arrays", "hashes", "shapes", "classes", "closures", "calls", "iterators",
    "library", "errors", "coroutines", "collector", "loading", "patterns", "marathon",
}
local MOST_THEMES = 4

local core = require "themes.core"

local function choose_themes()
    local names = table.move(THEME_NAMES, 1, #THEME_NAMES, 1, {})
    for _ = 1, #names - math.random(MOST_THEMES) do
        table.remove(names, math.random(#names))
    end
    local themes = {core}
    for position, name in ipairs(names) do
        themes[position + 1] = require("themes." .. name)
    end
    return themes, names
end

-- Returns the tree, and the names of its themes.
return function(seed)
    math.randomseed(seed)
    local themes, names = choose_themes()
    local tree_of = expand.new(themes, core.variables)
    local program = {is_block = true}
    -- Each part of a theme may use the earlier parts of all the others.
    for _, part in ipairs {"setup", "objects", "functions", "script", "report"} do
        for _, theme in ipairs(themes) do
            for _, template in ipairs(theme[part] or {}) do
                program[#program + 1] = tree_of(template)
            end
        end
    end
    return program, names
end
