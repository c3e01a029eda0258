-- Each operation's metamethod is inlined, and then fails a guard in the middle of its work.
local check = require "check"

local Box = {}
local function box(value) return setmetatable({value = value}, Box) end
local function open(x) return type(x) == "table" and x.value or x end
local stored = {}
function Box.__add(a, b) return box(open(a) + open(b)) end
function Box.__unm(a) return box(-a.value) end
function Box.__len(a) return a.value + 1 end
function Box.__eq(a, b) return a.value == b.value and "yes" or nil end
function Box.__lt(a, b) return a.value < b.value and 0 end
function Box.__le(a, b) return a.value <= b.value end
function Box.__call(a, k, ...) return a.value * k, ... end
function Box.__newindex(a, key, value) stored[key] = a.value + value end
function Box.__index(a, key)
    local doubled = a.value * 2
    return key == "method" and rawequal or doubled
end

local function operate(a, b)
    local sum = a + b
    sum = 1 + sum
    a.field, b[1] = 1, 2
    local order = 0
    if a > b then
        order = order + 1
    end
    if a ~= b then
        order = order + 2
    end
    return sum.value, (-a).value, #a, order, a <= b, a == b, a.other, b[7], a:method(a)
end

local function try(x, y)
    local order = (x > y and 1 or 0) + (x ~= y and 2 or 0)
    check.values({x + y + 1, -x, x + 1, order, x <= y, x == y, 2 * x, 2 * y, true}, operate(box(x), box(y)))
    check.values({x + 1, y + 2}, stored.field, stored[1])
    check.values({3 * x, y, "last"}, box(x)(3, y, "last"))
end

for i = 1, 40 do
    try(i % 5, i % 3)
end
for i = 1, 40 do
    try(i % 5 + 0.5, i % 3 + 0.5)
end
try(1 << 60, 3)

local _, trace = xpcall(operate, debug.traceback, box(1), box({}))
check.equal(trace:match(":8: in metamethod '(%a+)'\n[^\n]*:22: in "), "add")
