-- Usage: tvm seeds.lua TARGET FOLDER SCRIPT...
-- Fills a target's corpus from the project's own scripts. It needs tvm, for its binary chunks.
local target, folder = ...

local HEADER_BYTES = 24 -- of a binary chunk; the target adds its own
local PIECE_LIMIT = 800

local count = 0
local function save(...)
    count = count + 1
    local file <close> = assert(io.open(("%s/seed-%d"):format(folder, count), "wb"))
    file:write(table.concat({...}, "\30"))
end

-- Calls `use` with each short paragraph that compiles on its own.
local function each_piece(text, use)
    for piece in (text .. "\n\n"):gmatch("(.-)\n\n") do
        local compiled = #piece <= PIECE_LIMIT and load(piece, "=seed")
        if compiled then
            use(piece, compiled)
        end
    end
end

-- Calls `use` with the string literals of each line that mentions one of `names`.
local function each_call(text, names, use)
    for line in text:gmatch("[^\n]+") do
        local literals = {}
        for name in line:gmatch("[.:](%l+)") do
            if names[name] and not literals[1] then
                for literal in line:gmatch('%b""') do
                    literals[#literals + 1] = select(2, pcall(load("return " .. literal)))
                end
            end
        end
        for i, literal in ipairs(literals) do
            use(literal, literals[i - 1] or line)
        end
    end
end

local harvest = {}

function harvest.parser(text)
    each_piece(text, function(piece) save(piece) end)
end

function harvest.chunk(text)
    each_piece(text, function(_, compiled)
        save(string.dump(compiled, count % 4 > 0):sub(HEADER_BYTES + 1))
    end)
end

function harvest.pattern(text)
    each_call(text, {find = true, match = true, gmatch = true, gsub = true}, function(pattern, subject)
        save(pattern, subject, "<%0%1>")
    end)
end

function harvest.pack(text)
    each_call(text, {pack = true, unpack = true, packsize = true}, function(format, data)
        save(format, data, "\1\2\21\22")
    end)
end

-- The profile of a real script is too long to mutate. Between them, these have every kind of site.
if target == "profile" then
    for i, code in ipairs {
        "for i = 1, 9 do local _ = i % 2 == 0 and i / 2 or #{} .. math.floor(i) end",
        "local C = {} function C:m(k) return self[k] end setmetatable({x = 1}, {__index = C}):m(1)",
        "for i = 1, 9 do local t = {[{}] = i, [[k]]} t[i * 0.5] = load([[return ]] .. i)() end",
        "local c = require [[tvm.thread]].channel() pcall(c.receive, c) local _ = ([[x]]):len()",
    } do
        assert(os.execute(("'%s' --max-tier=1 --save-profile='%s/seed-%d' -e '%s'"):format(arg[-1], folder, i, code)))
    end
    return
end

for _, path in ipairs({select(3, ...)}) do
    local file <close> = assert(io.open(path))
    harvest[target](file:read("a"))
end
