-- Makes a failing program smaller for as long as it still fails. Large cuts come first, since each
-- trial costs as many compilations as are left.
local expand = require "expand"
local tree = require "tree"

local function is_block(node)
    return node.is_block
end

-- `try(node, parts)` gives the node those parts, and keeps them if the program still fails.
local function delete_statements(block, try)
    local size = #block
    while size > 0 do
        for last = #block, 1, -size do
            local kept = table.move(block, 1, last - size, 1, {})
            try(block, table.move(block, last + 1, #block, #kept + 1, kept))
        end
        size = size > 1 and (size + 1) // 2 or 0
    end
end

local function shrink_blocks(block, try)
    delete_statements(block, try)
    for position = #block, 1, -1 do
        local statement = block[position]
        for _, inner in ipairs(tree.find(statement, is_block)) do
            local is_alone = try(statement, {table.move(inner, 1, #inner, 1, {is_block = true})})
            shrink_blocks(is_alone and statement[1] or inner, try)
            if is_alone then
                break
            end
        end
    end
end

local function shrink_expressions(node, try)
    for _, expression in ipairs(tree.find(node, function(part) return part.type end)) do
        if not try(expression, {expand.SIMPLEST[expression.type]}) then
            for _, operand in ipairs(tree.find(expression, function(part) return part.type end)) do
                local fits = operand.type == expression.type or expression.type == "any"
                if fits and try(expression, {operand}) then
                    break
                end
            end
            shrink_expressions(expression, try)
        end
    end
end

-- Changes `program` in place. `fails` takes a source text.
return function(program, fails, seconds)
    local deadline = os.time() + seconds
    local source = tree.source(program)
    local tried = {}
    local function try(node, parts)
        if os.time() >= deadline then
            return false
        end
        local old = tree.exchange(node, parts)
        local candidate = tree.source(program)
        if #candidate < #source and not tried[candidate] and load(candidate) and fails(candidate) then
            source = candidate
            return true
        end
        tried[candidate] = true
        tree.exchange(node, old)
        return false
    end
    repeat
        local before = source
        shrink_blocks(program, try)
        shrink_expressions(program, try)
    until source == before
end
