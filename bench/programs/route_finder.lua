-- Arrays and branches: A* search over generated terrain, with a binary heap. Written as a plain
-- script is, with global functions and variables.
-- luacheck: allow defined top
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

SIZE = 80
WALL = 0
MOVES = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
random = workload.generator(113)

function make_terrain()
    local terrain = {}
    for y = 1, SIZE do
        terrain[y] = {}
        for x = 1, SIZE do
            terrain[y][x] = random(5) == 1 and WALL or random(4)
        end
    end
    return terrain
end

function push(heap, entry)
    local slot = #heap + 1
    while slot > 1 do
        local parent = math.floor(slot / 2)
        if heap[parent].estimate <= entry.estimate then
            break
        end
        heap[slot], slot = heap[parent], parent
    end
    heap[slot] = entry
end

function pop(heap)
    local top, last = heap[1], table.remove(heap)
    local slot, count = 1, #heap
    while slot * 2 <= count do
        local child = slot * 2
        if child < count and heap[child + 1].estimate < heap[child].estimate then
            child = child + 1
        end
        if last.estimate <= heap[child].estimate then
            break
        end
        heap[slot], slot = heap[child], child
    end
    if count > 0 then
        heap[slot] = last
    end
    return top
end

function cheapest_route(terrain, from, to)
    local best = {[from.y * SIZE + from.x] = 0}
    local heap = {{x = from.x, y = from.y, cost = 0, estimate = 0}}
    while #heap > 0 do
        local here = pop(heap)
        if here.x == to.x and here.y == to.y then
            return here.cost
        end
        for _, move in ipairs(MOVES) do
            local x, y = here.x + move[1], here.y + move[2]
            local toll = terrain[y] and terrain[y][x]
            if toll and toll ~= WALL then
                local cost, key = here.cost + toll, y * SIZE + x
                if cost < (best[key] or math.huge) then
                    best[key] = cost
                    local estimate = cost + math.abs(to.x - x) + math.abs(to.y - y)
                    push(heap, {x = x, y = y, cost = cost, estimate = estimate})
                end
            end
        end
    end
    return nil
end

function somewhere()
    return {x = random(SIZE), y = random(SIZE)}
end

for _ = 1, workload.rounds(70) do
    local terrain = make_terrain()
    for _ = 1, 5 do
        workload.add(cheapest_route(terrain, somewhere(), somewhere()) or -1)
    end
end
workload.finish()
