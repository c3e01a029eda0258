-- Seeded inputs for the library workloads: the same on every run and engine.
local random = require("workload").generator(20240229)

local generate = {random = random}

function generate.pick(choices)
    return choices[random(#choices)]
end

function generate.list(count, make, ...)
    local items = {}
    for i = 1, count do
        items[i] = make(...)
    end
    return items
end

local pick, list = generate.pick, generate.list

-- No two of these join into a keyword of Lua.
local SYLLABLES = {"ba", "cor", "den", "fi", "gal", "hu", "ki", "lem", "mo", "nar", "pi", "sut"}

function generate.word()
    return table.concat(list(1 + random(2), pick, SYLLABLES))
end

local word = generate.word

function generate.sentence()
    return (table.concat(list(3 + random(9), word), " "):gsub("^%l", string.upper)) .. "."
end

local function order_line()
    -- Odd eighths are exact, and never look like an integer.
    return {item = word(), quantity = random(20), price = random(900) + (2 * random(4) - 1) / 8}
end

function generate.record()
    local record = {
        id = random(1000000),
        name = word() .. " " .. word(),
        active = random(3) > 1,
        balance = random(200000) - 50000,
        tags = list(random(4), word),
        address = {street = random(200) .. " " .. word(), city = word(), floor = random(12)},
        orders = list(random(5), order_line),
    }
    if random(3) == 1 then
        record.note = generate.sentence() .. '\n\t"caf\195\169" \\ ' .. word()
    end
    return record
end

-- ---- Lua source. `scope` lists the locals that are visible. ----

local OPERATORS = {"+", "-", "*", "..", "==", "<", "~=", "and", "or"}
local FUNCTIONS = {"tostring", "math.floor", "string.format", "type", "table.concat", "undefined"}

local function expression(scope, depth)
    local kind = random(depth > 0 and 10 or 5)
    if kind <= 3 then
        return pick(scope)
    elseif kind == 4 then
        return tostring(random(1000))
    elseif kind == 5 then
        return '"' .. word() .. '"'
    elseif kind == 6 then
        return pick(scope) .. "." .. word()
    end
    local left, right = expression(scope, depth - 1), expression(scope, depth - 1)
    if kind == 7 then
        return ("%s(%s, %s)"):format(pick(FUNCTIONS), left, right)
    elseif kind == 8 then
        return ("{%s = %s, %s}"):format(word(), left, right)
    end
    return ("%s %s %s"):format(left, pick(OPERATORS), right)
end

local function block(lines, scope, depth, indent, ...)
    local visible = #scope
    for _, name in ipairs{...} do
        scope[#scope + 1] = name
    end
    local function emit(format, ...)
        lines[#lines + 1] = indent .. format:format(...)
    end
    local function body(...)
        block(lines, scope, depth - 1, indent .. "    ", ...)
    end
    for _ = 1, 1 + random(4) do
        local kind, name, value = random(depth > 0 and 9 or 5), word(), expression(scope, 2)
        if kind <= 2 then
            emit("local %s = %s", name, value)
            scope[#scope + 1] = name
        elseif kind == 3 then
            emit("%s = %s", pick(scope), value)
        elseif kind == 4 then
            emit("%s:%s(%s)", pick(scope), name, value)
        elseif kind == 5 then
            emit("-- %s", generate.sentence())
        elseif kind <= 7 then
            emit("if %s then", value)
            body()
            if kind == 7 then
                emit("else")
                body()
            end
            emit("end")
        else
            emit(kind == 8 and "for _, %s in ipairs(%s) do" or "while %s ~= %s do", name, value)
            body(kind == 8 and name or nil)
            emit("end")
        end
    end
    for i = #scope, visible + 1, -1 do
        scope[i] = nil
    end
end

function generate.lua_module(functions)
    local lines = {"local M = {}"}
    for _ = 1, functions do
        local first, second = word(), word()
        lines[#lines + 1] = ("\n--[[ %s ]]\nfunction M.%s(%s, %s)"):format(generate.sentence(), word(), first, second)
        block(lines, {"M"}, 2, "    ", first, second)
        lines[#lines + 1] = ("    return %s\nend"):format(expression({first, second}, 1))
    end
    return table.concat(lines, "\n") .. "\n\nreturn M\n"
end

return generate
