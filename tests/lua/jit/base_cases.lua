-- A recursive function's first test, which compiled callers make for it.
local check = require "check"

local calls = 0
local function fib(n)
    calls = calls + 1
    if n < 2 then
        return n
    end
    return fib(n - 1) + fib(n - 2)
end
check.values({55, 177}, fib(10), calls)
check.equal(fib(6.0), 8.0)
check.equal(fib(4.5), 5.5)
check.fails("attempt to compare", fib, {})

local function size(node)
    if not node then
        return 0
    end
    return 1 + size(node[1]) + size(node[2])
end
local function depth(node, reached)
    if node == nil then
        return reached, "leaf"
    end
    return math.max((depth(node[1], reached + 1)), (depth(node[2], reached + 1)))
end
local function tree(levels)
    if 0 >= levels then
        return
    end
    return {tree(levels - 1), tree(levels - 1)}
end
check.values({127, 7}, size(tree(7)), depth(tree(7), 0))
check.equal(size {false, {}}, 2)
check.fails("attempt to index a boolean", depth, {false}, 0)

-- The test is not about the argument if the parameter has been assigned.
local function shifted(n)
    n = n - 1
    if n == 0 then
        return 1
    end
    return shifted(n) + shifted(n)
end
check.equal(shifted(8), 128)

-- The result of a tail call is the last argument of another, until there are two.
local function ackermann(m, n, extra)
    if m == 0 then
        if n == 8 then
            return n + 1, "two"
        end
        return n + 1
    elseif n == 0 then
        return ackermann(m - 1, 1)
    end
    calls = extra and -1 or calls
    return ackermann(m - 1, ackermann(m, n - 1))
end
check.values({13, -1}, ackermann(3, 1), calls)

-- An error in a base case has that function's frame.
local function leaves(node, levels)
    if levels == 0 then
        return node.weight + 0
    end
    return leaves(node[1], levels - 1) + leaves(node[2], levels - 1)
end
local function weighted(levels)
    return levels == 0 and {weight = 1} or {weighted(levels - 1), weighted(levels - 1)}
end
local root = weighted(5)
check.equal(leaves(root, 5), 32)
root[2][2][2][2][2].weight = nil
local _, traceback = xpcall(leaves, debug.traceback, root, 5)
check.equal(select(2, traceback:gsub("\n\t[^\n]*base_cases.lua:%d+: in [^\n]*leaves", "")), 5)
