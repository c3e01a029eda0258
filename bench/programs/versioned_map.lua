-- Allocation: an immutable search tree, a treap, in which every update copies a path. Most nodes
-- die young, and a ring of old versions keeps others alive for long.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local function node(key, value, priority, left, right)
    local size = 1 + (left and left.size or 0) + (right and right.size or 0)
    return {key = key, value = value, priority = priority, left = left, right = right, size = size}
end

local function with_children(tree, left, right)
    return node(tree.key, tree.value, tree.priority, left, right)
end

-- The keys below `key` and those above it.
local function split(tree, key)
    if not tree then
        return nil, nil
    elseif key < tree.key then
        local below, above = split(tree.left, key)
        return below, with_children(tree, above, tree.right)
    elseif key > tree.key then
        local below, above = split(tree.right, key)
        return with_children(tree, tree.left, below), above
    end
    return tree.left, tree.right
end

local function join(below, above)
    if not below or not above then
        return below or above
    elseif below.priority > above.priority then
        return with_children(below, below.left, join(below.right, above))
    end
    return with_children(above, join(below, above.left), above.right)
end

local function put(tree, key, value, priority)
    if not tree or priority > tree.priority then
        return node(key, value, priority, split(tree, key))
    elseif key < tree.key then
        return with_children(tree, put(tree.left, key, value, priority), tree.right)
    elseif key > tree.key then
        return with_children(tree, tree.left, put(tree.right, key, value, priority))
    end
    return node(key, value, tree.priority, tree.left, tree.right)
end

local function remove(tree, key)
    if not tree then
        return nil
    elseif key < tree.key then
        return with_children(tree, remove(tree.left, key), tree.right)
    elseif key > tree.key then
        return with_children(tree, tree.left, remove(tree.right, key))
    end
    return join(tree.left, tree.right)
end

local function select_nth(tree, n)
    local before = tree.left and tree.left.size or 0
    if n <= before then
        return select_nth(tree.left, n)
    elseif n > before + 1 then
        return select_nth(tree.right, n - before - 1)
    end
    return tree.value
end

local KEYS, VERSIONS = 50000, 64
local random = workload.generator(41)
local current, history, saved = nil, {}, 0
for round = 1, workload.rounds(40) do
    for step = 1, 2000 do
        local key = random(KEYS)
        if step % 4 == 0 then
            current = remove(current, key)
        else
            current = put(current, key, {round, step}, random(1000000))
        end
        if step % 200 == 0 then
            history[saved % VERSIONS + 1], saved = current, saved + 1
            local version = history[random(#history)]
            local stamp = select_nth(version, random(version.size))
            workload.add(stamp[1] * stamp[2] + version.size)
        end
    end
end
workload.finish()
