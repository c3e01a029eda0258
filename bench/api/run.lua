-- Usage: run.lua ENGINE...          nanoseconds per operation of the C API, under each engine
--        run.lua --case N COUNT     one case: prints its best time and its result
local COUNT, ROUNDS = 5000000, 5

local function add(a, b) return a + b end

local function filled(key_of)
    local result = {}
    for i = 1, 1024 do result[key_of(i)] = i end
    return result
end

local cases = {
    {"call into C", function(c, count)
        local sum, c_add = 0, c.add
        for i = 1, count do sum = c_add(sum, i) end
        return sum
    end},
    {"lua_call", function(c, count) return c.call(count, add) end},
    {"lua_pcall", function(c, count) return c.call(count, add, true) end},
    {"lua_geti, lua_seti", function(c, count) return c.items(count, filled(math.abs)) end},
    {"lua_getfield, lua_setfield", function(c, count) return c.fields(count, {width = 3, height = 4}) end},
    {"lua_next", function(c, count) return c.traverse(count, filled(tostring)) end},
}

if arg[1] == "--case" then
    local run, count = cases[tonumber(arg[2])][2], tonumber(arg[3])
    local best, result = math.huge, nil
    for _ = 1, ROUNDS do
        local start = os.clock()
        result = run(require "crossing", count)
        best = math.min(best, os.clock() - start)
    end
    print(best / count * 1e9, result)
    return
end

local heading = ("%-28s"):format("ns per operation")
print(heading .. table.concat(arg, "  "))
for number, case in ipairs(cases) do
    local row, expected = {}, nil
    for column, engine in ipairs(arg) do
        local child = assert(io.popen(("%s %s --case %d %d"):format(engine, arg[0], number, COUNT)))
        local nanoseconds, result = child:read("n", "n")
        assert(child:close() and result == (expected or result), engine .. " failed in " .. case[1])
        row[column], expected = ("%" .. math.min(#engine, 99) .. ".1f"):format(nanoseconds), result
    end
    print(("%-28s%s"):format(case[1], table.concat(row, "  ")))
end
