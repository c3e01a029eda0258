-- Strings, a byte at a time: LZW compression of generated prose, and back. Substrings, short
-- concatenations, and dictionaries with thousands of string keys.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local random = workload.generator(83)
local SYLLABLES = {"ka", "lo", "min", "ter", "s", "an", "ou", "pre", "de", "ing", "vo", "e"}
local CODES = 4096

local vocabulary = {}
for i = 1, 400 do
    local word = ""
    for _ = 1, random(4) do
        word = word .. SYLLABLES[random(#SYLLABLES)]
    end
    vocabulary[i] = word
end

local function make_text(words)
    local pieces = {}
    for i = 1, words do
        pieces[i] = vocabulary[random(random(#vocabulary))] .. (random(12) == 1 and ".\n" or " ")
    end
    return table.concat(pieces)
end

local function compress(text)
    local codes, count = {}, 256
    for byte = 0, 255 do
        codes[string.char(byte)] = byte
    end
    local output, phrase = {}, ""
    local function emit()
        local code = codes[phrase]
        output[#output + 1] = string.char(math.floor(code / 256), code % 256)
    end
    for i = 1, #text do
        local character = text:sub(i, i)
        local longer = phrase .. character
        if codes[longer] then
            phrase = longer
        else
            emit()
            if count < CODES then
                codes[longer], count = count, count + 1
            end
            phrase = character
        end
    end
    emit()
    return table.concat(output)
end

local function expand(packed)
    local phrases, count = {}, 256
    for byte = 0, 255 do
        phrases[byte] = string.char(byte)
    end
    local output, previous = {}, nil
    for i = 1, #packed, 2 do
        local high, low = packed:byte(i, i + 1)
        local phrase = phrases[high * 256 + low] or previous .. previous:sub(1, 1)
        if previous and count < CODES then
            phrases[count], count = previous .. phrase:sub(1, 1), count + 1
        end
        table.insert(output, phrase)
        previous = phrase
    end
    return table.concat(output)
end

for _ = 1, workload.rounds(90) do
    local text = make_text(10000)
    local packed = compress(text)
    assert(expand(packed) == text)
    workload.add_text(packed)
end
workload.finish()
