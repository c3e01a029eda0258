-- A new object that only an old one refers to survives minor collections, wherever it is stored.
local check = require "check"

local LARGE = 5000
local small, array, dictionary, inheritor = {}, {}, {}, {}
for i = 1, LARGE do
    array[i], dictionary[-i] = false, false
end
local upvalue
local function set_upvalue(value)
    upvalue = value
end
collectgarbage()

-- Overwrites whatever was freed by mistake.
local function churn()
    collectgarbage("step", 0)
    local filler = {}
    for i = 1, 300 do
        filler[i] = { -1 }
    end
    return filler
end

for round = 1, 10 do
    small.field, small[round] = { round }, { round }
    array[round * 7] = { { round } }
    dictionary[-round] = { round }
    dictionary[{ round }] = round
    setmetatable(inheritor, { __index = { value = round } })
    set_upvalue({ round })
    churn()
    check.equal(small.field[1], round)
    check.equal(inheritor.value, round)
    check.equal(upvalue[1], round)
end
for round = 1, 10 do
    check.equal(small[round][1], round)
    check.equal(array[round * 7][1][1], round)
    check.equal(dictionary[-round][1], round)
end
for key, value in pairs(dictionary) do
    if type(key) == "table" then
        check.equal(key[1], value)
    end
end

-- So many stores that the table is traced again, and that its storage is replaced.
for i = 1, 2 * LARGE do
    array[i] = { i }
end
churn()
for i = 1, 2 * LARGE do
    check.equal(array[i][1], i)
end
