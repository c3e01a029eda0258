-- A generated program as a tree, so that it can be shrunk without being parsed.
--
-- A node is a list of strings and nodes. It may have:
--   is_block   its items are statements, any of which may be deleted
--   type       it is an expression, which any other of that type may replace
--   indent     the indentation of the line that it starts on, relative to its parent
-- Whatever keeps a program finite and deterministic lies in strings, which shrinking never splits.
local tree = {}

local function render(node, indent, pieces)
    indent = indent .. (node.indent or "")
    for position, part in ipairs(node) do
        if node.is_block and position > 1 then
            pieces[#pieces + 1] = "\n" .. indent
        end
        if type(part) == "string" then
            pieces[#pieces + 1] = part:gsub("\n", "\n" .. indent)
        else
            render(part, indent, pieces)
        end
    end
    return pieces
end

function tree.source(node)
    local lines = {}
    for line in table.concat(render(node, "", {})):gmatch("[^\n]+") do
        lines[#lines + 1] = line:find("%S") and line .. "\n" or nil
    end
    return table.concat(lines)
end

-- The outermost nodes below `node` that `accepts` holds for.
function tree.find(node, accepts, found)
    found = found or {}
    for _, part in ipairs(node) do
        if type(part) == "table" and accepts(part) then
            found[#found + 1] = part
        elseif type(part) == "table" then
            tree.find(part, accepts, found)
        end
    end
    return found
end

-- Gives `node` other parts, and returns those that it had.
function tree.exchange(node, parts)
    local old = table.move(node, 1, #node, 1, {})
    table.move(parts, 1, math.max(#old, #parts), 1, node)
    return old
end

return tree
