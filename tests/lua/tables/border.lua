-- What `#` gives in the idioms on which programs rely.
local check = require "check"

check.equal(#{}, 0)
check.equal(#{nil}, 0)
check.equal(#{1, nil, 3}, 3)
check.equal(#{nil, nil, 3}, 3)
check.equal(#{1, 2, 3, nil, nil}, 3)
check.equal(#{n = 1, [1] = 1, [2] = 2}, 2)
check.equal(#{[3] = 3, 1, 2}, 3)
check.equal(#{table.unpack({1, nil, 3}, 1, 3)}, 3)

local function length_after(t, ...)
    for _, key in ipairs {...} do
        t[key] = true
    end
    return #t
end

check.equal(length_after({}, 3), 0)
check.equal(length_after({}, 2), 0)
check.equal(length_after({}, 1, 3), 1)
check.equal(length_after({}, 1, 2, 4), 4)
check.equal(length_after({}, 1, 3, 4, 5), 5)
check.equal(length_after({}, 3, 2, 1), 3)
check.equal(length_after({1, 2, 3}, 10), 3)
check.equal(length_after({}, 0, -1, 1.5), 0)

local stack = {}
for i = 1, 300 do
    stack[#stack + 1] = i
end
stack[100] = nil
check.equal(#stack, 300)
stack[100] = 100
for i = 300, 1, -1 do
    check.equal(#stack, i)
    stack[#stack] = nil
end
check.equal(#stack, 0)

local reversed, interleaved = {}, {}
for i = 1000, 1, -1 do
    reversed[i] = i
    interleaved[i * 7 % 1000 + 1] = i
end
check.equal(#reversed, 1000)
check.equal(#interleaved, 1000)
