-- 64-bit integers: hashes a stream of keys into a Bloom filter and a count-min sketch. Full-width
-- values live in locals, in a field and in an array. LuaJIT has no such integers.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local Stream = {}
Stream.__index = Stream

-- A xorshift generator with a multiplied output.
function Stream:next()
    local x = self.state
    x = x ~ (x >> 12)
    x = x ~ (x << 25)
    x = x ~ (x >> 27)
    self.state = x
    return x * 0x2545F4914F6CDD1D
end

local function scramble(x)
    x = (x ~ (x >> 32)) * 0xD6E8FEB86659FD93
    x = (x ~ (x >> 29)) * 0x9E3779B97F4A7C15
    return x ~ (x >> 32)
end

-- FNV-1a.
local function hash_text(text)
    local hash = 0xCBF29CE484222325
    for i = 1, #text do
        hash = (hash ~ text:byte(i)) * 0x100000001B3
    end
    return hash
end

local function count_bits(word)
    local count = 0
    while word ~= 0 do
        word, count = word & (word - 1), count + 1
    end
    return count
end

local function zeros(count)
    local array = {}
    for i = 1, count do
        array[i] = 0
    end
    return array
end

local WORDS, PROBES, WIDTH = 1024, 4, 512

-- Returns whether the filter seemed to hold the hash already.
local function remember(filter, hash)
    local known, stride = true, scramble(hash) | 1
    for _ = 1, PROBES do
        local index, bit = (hash >> 54) + 1, 1 << (hash & 63)
        if filter[index] & bit == 0 then
            filter[index], known = filter[index] | bit, false
        end
        hash = hash + stride
    end
    return known
end

local function tally(sketch, hash)
    local least = math.maxinteger
    for _, row in ipairs(sketch) do
        hash = scramble(hash)
        local column = hash % WIDTH + 1
        row[column] = row[column] + 1
        least = math.min(least, row[column])
    end
    return least
end

local stream = setmetatable({state = 0x1234567887654321}, Stream)
local names = {}
for i = 1, 500 do
    names[i] = ("user-%x"):format(stream:next() >> 16)
end

for _ = 1, workload.rounds(110) do
    local filter, sketch = zeros(WORDS), {zeros(WIDTH), zeros(WIDTH), zeros(WIDTH)}
    local repeats, heaviest = 0, 0
    for _ = 1, 8000 do
        local draw = stream:next()
        local hash = draw < 0 and hash_text(names[draw % #names + 1]) or scramble(draw)
        if remember(filter, hash) then
            repeats = repeats + 1
        end
        heaviest = math.max(heaviest, tally(sketch, hash))
    end
    for _, word in ipairs(filter) do
        workload.add(count_bits(word))
    end
    workload.add(repeats * heaviest)
end
workload.finish()
