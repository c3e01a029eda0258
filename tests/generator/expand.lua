-- Turns the templates of some themes into a tree, with choices from math.random.
--
-- A theme maps the name of a rule to a list of templates. A template is Lua text with:
--   $rule          one of that rule's templates, from any of the themes
--   $rule#1        the same, but chosen once for all the places in the template that say so
--   $TYPE_variable a variable of that type that is in scope
--   $block         statements; BLOCKS lists the other kinds
--   @name          a fresh name
--   @name:TYPE     the same, and later lines may use it as a variable of that type
--   `a b c`        one of these words
--   `3..9`         an integer in that range
--   ?right         at the start: only where the scope has that right
--
-- The rights:
--   calls     may call leaf functions, which themselves may not: so there is no endless recursion
--   outer     runs only as a statement of `work`, never inside an expression. Only such code may
--             assign a variable that holds a table, since Lua leaves open when `t[f()]` reads `t`
--   looping   may break
--   varargs   may use `...`
local expand = {}

local EXPRESSION_DEPTH = 3
local LEAF_CHANCE = 0.35
-- Past this many statements no more blocks are opened, since compile time grows with size.
local STATEMENT_BUDGET = 30
local NESTING_LIMIT = 4
-- A variable that nothing observes tests the removal of dead code.
local OBSERVED_CHANCE = 0.8

-- The types of expression, each with its simplest value.
expand.SIMPLEST = {int = "1", num = "1.5", str = '"a"', any = "true", test = "true"}

-- `loops` is how deep loops may nest inside.
local BLOCKS = {
    block = {least = 1, most = 3, rights = {}},
    body = {least = 1, most = 3, rights = {looping = true}, is_loop = true},
    closure = {least = 1, most = 3, rights = {looping = false, varargs = false}},
    leaf_body = {least = 0, most = 2, rights = {}, loops = 0, is_small = true},
    middle_body = {least = 1, most = 3, rights = {calls = true}, loops = 1, is_small = true},
    main_body = {
        least = 4, most = 8, loops = 2,
        rights = {calls = true, outer = true, looping = true, varargs = true},
    },
    runs = {least = 1, most = 3, rights = {}, rule = "run"},
    warm_up = {least = 3, most = 7, rights = {}, rule = "run"},
    episodes = {least = 5, most = 9, rights = {}, rule = "episode"},
}

local function pick(list)
    return list[math.random(#list)]
end

local function inherit(parent, fields)
    return setmetatable(fields, {__index = parent})
end

local function is_allowed(program, scope, template)
    for right in template:match("^[?%a%s]*"):gmatch("%?(%a+)") do
        if not scope[right] then
            return false
        end
    end
    for name in template:gmatch("%$([%a_]+)") do
        local block = BLOCKS[name]
        if block and not block.rule and not block.loops then
            local is_full = program.statements > STATEMENT_BUDGET or scope.nesting >= NESTING_LIMIT
            if is_full or block.is_loop and scope.loops == 0 then
                return false
            end
        end
    end
    return true
end

-- Each theme has the same chance, however many templates it has.
local function choose_template(program, scope, rule)
    local offers = {}
    for _, theme in ipairs(program.themes) do
        local overriding = theme.overrides and theme.overrides[rule]
        local allowed = {}
        for _, template in ipairs(overriding or theme[rule] or {}) do
            allowed[#allowed + 1] = is_allowed(program, scope, template) and template or nil
        end
        if overriding then
            return pick(allowed)
        end
        offers[#offers + 1] = allowed[1] and allowed
    end
    assert(offers[1], "no template for $" .. rule)
    return pick(pick(offers))
end

-- Variables form a chain from the newest, and newer ones are likelier.
local function choose_variable(scope, wanted)
    local names = {}
    local variable = scope.variables
    while variable do
        names[#names + 1] = variable.type == wanted and variable.name or nil
        variable = variable.previous
    end
    return names[math.min(math.random(#names), math.random(#names))]
end

local function choose_word(words)
    local least, most = words:match("^(%d+)%.%.(%d+)$")
    if least then
        return tostring(math.random(tonumber(least), tonumber(most)))
    end
    local list = {}
    for word in words:gmatch("%S+") do
        list[#list + 1] = word
    end
    return pick(list)
end

local expand_rule

local function expand_block(program, outer, kind)
    local scope = inherit(outer, {nesting = outer.nesting + 1, depth = 0})
    scope.loops = kind.loops or outer.loops - (kind.is_loop and 1 or 0)
    if kind.is_small then
        scope.nesting = NESTING_LIMIT - 1
    elseif kind.loops then
        program.statements = 0
    end
    for right, is_granted in pairs(kind.rights) do
        scope[right] = is_granted
    end
    local block = {is_block = true}
    for position = 1, math.random(kind.least, kind.most) do
        program.statements = program.statements + 1
        block[position] = expand_rule(program, scope, kind.rule or "statement")
    end
    local variable = scope.variables
    while variable ~= outer.variables do
        if math.random() < OBSERVED_CHANCE then
            local alone = inherit(scope, {variables = {name = variable.name, type = variable.type}})
            block[#block + 1] = expand_rule(program, alone, "observe_" .. variable.type)
        end
        variable = variable.previous
    end
    return block
end

local function lines_of(template)
    local text = template
    while text:find("^%s*%?") do
        text = text:gsub("^ *%?%a+[ \n]", "")
    end
    local margin = #text:match("^ *")
    local lines = {}
    for line in text:gmatch("[^\n]+") do
        lines[#lines + 1] = line:find("%S") and line:sub(margin + 1) or nil
    end
    return lines
end

-- Appends a line's parts to `node`, and returns the variables that it declares.
local function expand_line(program, scope, line, node, chosen)
    local declared = {}
    line = line:gsub("`(.-)`", choose_word):gsub("@([%a_]+)(:?%a*)(%(?)", function(name, suffix, call)
        if not chosen[name] then
            program.names = program.names + 1
            chosen[name] = name .. program.names
        end
        if #suffix < 2 or call ~= "" then
            return chosen[name] .. suffix .. call
        end
        declared[#declared + 1] = {name = chosen[name], type = suffix:sub(2)}
        return chosen[name]
    end)
    local rest = 1
    for start, rule, after in line:gmatch("()%$([%a_]+)()") do
        local label = line:match("^#%d", after)
        local child = label and chosen[rule .. label] or expand_rule(program, scope, rule)
        if label then
            chosen[rule .. label] = child
        end
        child.indent = line:match("^ *")
        node[#node + 1] = line:sub(rest, start - 1)
        node[#node + 1] = child
        rest = after + #(label or "")
    end
    node[#node + 1] = line:sub(rest)
    return declared
end

-- Indentation tells how long a variable lives. Those at the margin stay in `scope`.
local function expand_template(program, scope, template)
    local node, chosen = {}, {}
    local before, had_varargs = scope.variables, scope.varargs
    scope.varargs = had_varargs and not template:find("function")
    local function leave(indent)
        while scope.variables ~= before and scope.variables.indent > indent do
            scope.variables = scope.variables.previous
        end
    end
    for number, line in ipairs(lines_of(template)) do
        local indent = #line:match("^ *")
        leave(indent)
        node[#node + 1] = number > 1 and "\n" or nil
        local is_local = line:find("^ *local ") and not line:find("function")
        for _, variable in ipairs(expand_line(program, scope, line, node, chosen)) do
            variable.indent = is_local and indent or indent + 1
            variable.previous = scope.variables
            scope.variables = variable
        end
    end
    leave(0)
    scope.varargs = had_varargs
    return node
end

function expand_rule(program, scope, rule)
    if BLOCKS[rule] then
        return expand_block(program, scope, BLOCKS[rule])
    elseif rule:find("_variable$") then
        return {choose_variable(scope, rule:match("^%a+"))}
    elseif not expand.SIMPLEST[rule] then
        return expand_template(program, scope, choose_template(program, scope, rule))
    end
    local is_leaf = scope.depth >= EXPRESSION_DEPTH or math.random() < LEAF_CHANCE
    local inner = inherit(scope, {depth = scope.depth + 1})
    local node = expand_template(program, inner,
        choose_template(program, inner, is_leaf and rule .. "_leaf" or rule))
    node.type = rule
    return node
end

-- Returns a function from a template to its tree. `variables` lists the {name, type} in scope.
function expand.new(themes, variables)
    local program = {themes = themes, names = 0, statements = 0}
    local root = {nesting = 0, loops = 0, depth = 0}
    for _, variable in ipairs(variables) do
        root.variables = {name = variable[1], type = variable[2], previous = root.variables}
    end
    return function(template)
        return expand_template(program, inherit(root, {}), template)
    end
end

return expand
