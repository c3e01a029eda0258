-- What every workload needs: its size, random numbers and a checksum. The arithmetic is exact in
-- both integers and doubles, so that Lua 5.4 and LuaJIT give the same results.
local workload = {}

-- The number of rounds to run: the script's argument, if it has one.
function workload.rounds(default)
    local rounds = tonumber(arg[1] or default)
    if not rounds or rounds < 1 or rounds % 1 ~= 0 then
        io.stderr:write(("usage: %s [ROUNDS]   (default %d)\n"):format(arg[0], default))
        os.exit(2)
    end
    return math.floor(rounds)
end

-- Returns random(n), which gives integers from 1 to n: a Lehmer generator modulo 2^31 - 1.
function workload.generator(seed)
    local state = seed
    return function(n)
        state = state * 48271 % 2147483647
        return state % n + 1
    end
end

local checksum = 0

-- Folds in an integer of at most 52 bits.
function workload.add(integer)
    checksum = (checksum * 1000003 + integer) % 2147483647
end

-- Folds in every byte of a string.
function workload.add_text(text)
    local sum = #text
    for i = 1, #text, 4 do
        local a, b, c, d = text:byte(i, i + 3)
        sum = (sum * 65599 + a + (b or 0) * 257 + (c or 0) * 66049 + (d or 0) * 16974593) % 2147483647
    end
    workload.add(sum)
end

function workload.finish()
    print(("checksum %d"):format(checksum))
end

return workload
