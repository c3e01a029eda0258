-- Assertions that say what they got. Each blames the line that called it.
local check = {}

local function show(value)
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
end

-- Equality that tells 1 from 1.0 and takes NaN for itself.
local function same(a, b)
    if type(a) == "number" and type(b) == "number" then
        return math.type(a) == math.type(b) and (a == b or (a ~= a and b ~= b))
    end
    return rawequal(a, b)
end

function check.equal(actual, expected)
    if not same(actual, expected) then
        error(("expected %s, got %s"):format(show(expected), show(actual)), 2)
    end
end

-- `expected` is a list, with a field `n` if it holds nils.
function check.values(expected, ...)
    local actual = table.pack(...)
    local count = expected.n or #expected
    if actual.n ~= count then
        error(("expected %d values, got %d"):format(count, actual.n), 2)
    end
    for i = 1, count do
        if not same(actual[i], expected[i]) then
            error(("value %d: expected %s, got %s"):format(i, show(expected[i]), show(actual[i])), 2)
        end
    end
end

-- The call must raise a message that contains `text`.
function check.fails(text, fn, ...)
    local ok, message = pcall(fn, ...)
    if ok then
        error(("expected an error with %s"):format(show(text)), 2)
    elseif not tostring(message):find(text, 1, true) then
        error(("expected an error with %s, got %s"):format(show(text), show(message)), 2)
    end
end

return check
