-- Usage: run.lua PATTERN ENGINE...   a table of nanoseconds, with a column for each engine's command
--        run.lua PATTERN             this engine's figures
local setup, cases = dofile((arg[0]:gsub("[^/]*$", "cases.lua", 1)))

-- A case warms up until one batch takes this long. The best of the next few counts.
local BATCH_SECONDS, BATCHES = 0.008, 3

local function seconds_of(loop, count)
    local start = os.clock()
    loop(count)
    return os.clock() - start
end

local function nanoseconds_of(statement)
    local loop = assert(load(("%s return function(n) local r = 0 for i = 1, n do " ..
        "local k = (i - 1) %% 1024 + 1 %s end return r end"):format(setup, statement)))()
    local count, best = 4, math.huge
    for _ = 1, 2 do
        while seconds_of(loop, count) < BATCH_SECONDS do
            count = count * 2
        end
    end
    for _ = 1, BATCHES do
        best = math.min(best, seconds_of(loop, count))
    end
    return best / count * 1e9
end

local function selected(visit)
    for _, case in ipairs(cases) do
        if case[1]:find(arg[1] or "") then
            visit(case[1], case[2])
        end
    end
end

if not arg[2] then
    selected(function(_, statement) print(nanoseconds_of(statement)) end)
    return
end

local columns = {}
for position = 2, #arg do
    local pipe = assert(io.popen(("%s '%s' '%s'"):format(arg[position], arg[0], arg[1])))
    columns[position - 1] = pipe:read("a"):gmatch("%S+")
    assert(pipe:close())
    print(("column %d: %s"):format(position - 1, arg[position]))
end
local logarithms, rows = {}, 0
selected(function(name)
    io.write(("%-24s"):format(name))
    for position, next_figure in ipairs(columns) do
        local figure = tonumber(next_figure())
        logarithms[position] = (logarithms[position] or 0) + math.log(figure)
        io.write(("%11.1f"):format(figure))
    end
    rows = rows + 1
    print()
end)
io.write(("%-24s"):format("geometric mean"))
for _, sum in ipairs(logarithms) do
    io.write(("%11.1f"):format(math.exp(sum / rows)))
end
print()
