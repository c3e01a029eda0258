-- Calls: alpha-beta search plays the sowing game kalah against itself. Recursion, small helper
-- functions and multiple results, with almost no allocation.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local PITS, DEPTH = 6, 6
local STORE = {PITS + 1, 2 * PITS + 2}
local SLOTS = STORE[2]

local boards = {}
for depth = 0, DEPTH do
    boards[depth] = {}
end
local positions = 0

local function first_pit(player)
    return STORE[player] - PITS
end

local function owns(player, slot)
    return slot >= first_pit(player) and slot < STORE[player]
end

local function next_slot(slot, player)
    slot = slot % SLOTS + 1
    if slot == STORE[3 - player] then
        return next_slot(slot, player)
    end
    return slot
end

local function copy(from, to)
    for slot = 1, SLOTS do
        to[slot] = from[slot]
    end
    return to
end

-- Returns the player who moves next.
local function sow(board, player, slot)
    local seeds = board[slot]
    board[slot] = 0
    for _ = 1, seeds do
        slot = next_slot(slot, player)
        board[slot] = board[slot] + 1
    end
    if slot == STORE[player] then
        return player
    end
    local opposite = SLOTS - slot
    if owns(player, slot) and board[slot] == 1 and board[opposite] > 0 then
        board[STORE[player]] = board[STORE[player]] + board[opposite] + 1
        board[slot], board[opposite] = 0, 0
    end
    return 3 - player
end

local function lead(board, player)
    return board[STORE[player]] - board[STORE[3 - player]]
end

local function search(board, player, depth, alpha, beta)
    positions = positions + 1
    if depth == 0 then
        return lead(board, player)
    end
    local best
    for pit = STORE[player] - 1, first_pit(player), -1 do
        if board[pit] > 0 then
            local after = copy(board, boards[depth - 1])
            local mover = sow(after, player, pit)
            local score
            if mover == player then
                score = search(after, mover, depth - 1, alpha, beta)
            else
                score = -search(after, mover, depth - 1, -beta, -alpha)
            end
            if not best or score > alpha then
                best, alpha = pit, math.max(alpha, score)
            end
            if alpha >= beta then
                break
            end
        end
    end
    if not best then
        return lead(board, player)
    end
    return alpha, best
end

local random = workload.generator(11)
for _ = 1, workload.rounds(90) do
    local board, player = boards[DEPTH], 1
    for slot = 1, SLOTS do
        board[slot] = (slot == STORE[1] or slot == STORE[2]) and 0 or 2 + random(4)
    end
    while true do
        local _, pit = search(board, player, DEPTH, -1000, 1000)
        if not pit then
            break
        end
        player = sow(board, player, pit)
    end
    workload.add(lead(board, 1))
end
workload.add(positions)
workload.finish()
