-- Splits generated text into tokens. Each kind of text gives the same code another profile:
--   tvm --max-tier=1 --save-profile=prose.json examples/tokens.lua 1 prose
-- Arguments: the text's seed, and its kind: prose, table or code.
local seed, kind = tonumber(arg[1] or 1), arg[2] or "prose"

-- The shares of words, numbers and strings, in percent; the rest is punctuation.
local mixes = {prose = {85, 3, 0}, table = {5, 60, 0}, code = {45, 10, 10}}
local mix = assert(mixes[kind], "the kind of text is prose, table or code")

local function piece()
    local draw, length = math.random(100), math.random(8)
    if draw <= mix[1] then
        return ("w"):rep(length)
    elseif draw <= mix[1] + mix[2] then
        return ("7"):rep(length)
    elseif draw <= mix[1] + mix[2] + mix[3] then
        return '"' .. ("s"):rep(length) .. '"'
    end
    return ";"
end

local function is_letter(byte) return byte and byte >= 97 and byte <= 122 end
local function is_digit(byte) return byte and byte >= 48 and byte <= 57 end

-- Returns the token's type, and where the next one may start.
local function scan(text, at)
    local byte = text:byte(at)
    if is_letter(byte) then
        repeat at = at + 1 until not is_letter(text:byte(at))
        return "word", at
    elseif is_digit(byte) then
        repeat at = at + 1 until not is_digit(text:byte(at))
        return "number", at
    elseif byte == 34 then
        repeat at = at + 1 until text:byte(at) == 34
        return "string", at + 1
    end
    return byte == 32 and "space" or "mark", at + 1
end

math.randomseed(seed)
local pieces = {}
for i = 1, 20000 do
    pieces[i] = piece()
end
local text = table.concat(pieces, " ")

local counts, at = {word = 0, number = 0, string = 0, space = 0, mark = 0}, 1
while at <= #text do
    local token
    token, at = scan(text, at)
    counts[token] = counts[token] + 1
end
print(("%d words, %d numbers, %d strings, %d marks"):format(counts.word, counts.number, counts.string, counts.mark))
