-- How a numeric for converts and checks its operands.
local check = require "check"

local max, min = math.maxinteger, math.mininteger

local function first_three(start, limit, step)
    local seen = {}
    for i = start, limit, step do
        seen[#seen + 1] = i
        if #seen == 3 then
            break
        end
    end
    return table.unpack(seen)
end

check.values({1, 2}, first_three(1, 2.9, 1))
check.values({2}, first_three(2, 1.1, -1))
check.values({1.0, 1.5, 2.0}, first_three(1, 2, 0.5))
check.values({1.0, 2.0}, first_three("1", 2, 1))
check.values({1, 2}, first_three(1, "2", 1))
check.values({max - 1, max}, first_three(max - 1, math.huge, 1))
check.values({min + 1, min}, first_three(min + 1, -1e100, -1))
check.values({}, first_three(min, -math.huge, 1))
check.values({}, first_three(max, 2.0 ^ 63, -1))
check.values({}, first_three(1, 0 / 0, 1))

check.fails("'for' step is zero", first_three, 1, 2, 0)
check.fails("'for' step is zero", first_three, 1, 2, 0.0)
check.fails("bad 'for' initial value (number expected, got string)", first_three, "a", 2, 1)
check.fails("bad 'for' limit (number expected, got nil)", first_three, 1, nil, 1)
check.fails("bad 'for' step (number expected, got table)", first_three, 1, 2, {})
