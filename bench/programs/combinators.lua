-- Closures: parser combinators read formulas and turn each into a tree of closures, which lazy
-- iterator chains then apply to data.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

-- A parser takes text and a position, and returns the next position and a result, or nil.
local function token(pattern)
    local anchored = "^ *(" .. pattern .. ")()"
    return function(text, position)
        local found, after = text:match(anchored, position)
        return after, found
    end
end

local function either(...)
    local choices = {...}
    return function(text, position)
        for _, parser in ipairs(choices) do
            local after, result = parser(text, position)
            if after then
                return after, result
            end
        end
    end
end

local function bind(parser, continuation)
    return function(text, position)
        local after, result = parser(text, position)
        if after then
            return continuation(result)(text, after)
        end
    end
end

local function succeed(result)
    return function(_, position)
        return position, result
    end
end

local function map(parser, transform)
    return bind(parser, function(result) return succeed(transform(result)) end)
end

local OPERATORS = {
    ["+"] = function(f, g) return function(x) return f(x) + g(x) end end,
    ["-"] = function(f, g) return function(x) return f(x) - g(x) end end,
    ["*"] = function(f, g) return function(x) return f(x) * g(x) % 1009 end end,
    ["?"] = function(f, g) return function(x) return x % 3 == 0 and f(x) or g(x) end end,
}

local function chain(operand, operator)
    local function rest(left)
        return either(bind(operator, function(symbol)
            return bind(operand, function(right) return rest(OPERATORS[symbol](left, right)) end)
        end), succeed(left))
    end
    return bind(operand, rest)
end

local formula
local close = token("%)")
local atom = either(
    map(token("%d+"), function(digits)
        local number = tonumber(digits)
        return function() return number end
    end),
    map(token("x"), function() return function(x) return x end end),
    bind(token("%("), function()
        return bind(formula, function(inner) return map(close, function() return inner end) end)
    end))
formula = chain(chain(atom, token("[*?]")), token("[+-]"))

local function range(last)
    local current = 0
    return function()
        if current < last then
            current = current + 1
            return current
        end
    end
end

local function mapped(source, transform)
    return function()
        local item = source()
        return item and transform(item)
    end
end

local function filtered(source, keep)
    return function()
        for item in source do
            if keep(item) then
                return item
            end
        end
    end
end

local function fold(source, total, combine)
    for item in source do
        total = combine(total, item)
    end
    return total
end

local random = workload.generator(97)
local SYMBOLS = {" + ", " - ", "*", " ? "}

local function make_formula(depth)
    if depth == 0 or random(6) == 1 then
        return random(2) == 1 and "x" or tostring(random(99))
    end
    local text = make_formula(depth - 1) .. SYMBOLS[random(#SYMBOLS)] .. make_formula(depth - 1)
    return random(2) == 1 and "(" .. text .. ")" or text
end

for _ = 1, workload.rounds(240) do
    for _ = 1, 60 do
        local text, divisor = make_formula(4), 1 + random(3)
        local after, compiled = formula(text, 1)
        assert(after == #text + 1)
        local values = filtered(mapped(range(200), compiled), function(value)
            return value % divisor ~= 0
        end)
        workload.add(fold(values, 0, function(sum, value) return sum + value end))
    end
end
workload.finish()
