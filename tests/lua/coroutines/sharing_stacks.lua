-- With more coroutines than stacks, each keeps its state, also when they resume one another.
local check = require "check"

local COUNT = 1100
local workers = {}

-- Answers with its own number, after passing the question down the given route.
local function serve(number)
    local state = { number }
    local route, depth = coroutine.yield()
    while route do
        local answer = 0
        if route[depth] then
            answer = select(2, assert(coroutine.resume(workers[route[depth]], route, depth + 1)))
        end
        state = { state[1] }
        route, depth = coroutine.yield(answer + state[1])
    end
    if depth then
        error({ number })
    end
    return number
end

for i = 1, COUNT do
    workers[i] = coroutine.create(serve)
    assert(coroutine.resume(workers[i], i))
end

-- Strides that are powers of two lead to coroutines of the same stack, directly and through others.
for _, stride in ipairs({ 1, 64, 128, 256 }) do
    for first = 1, 20 do
        local route = { first + stride, first + 2 * stride, first + 3 * stride }
        check.values({ true, 4 * first + 6 * stride }, coroutine.resume(workers[first], route, 1))
    end
    collectgarbage("step", 0)
end

-- Locals can be read and set wherever the stack is at the moment.
for i = 1, COUNT do
    local name, state = debug.getlocal(workers[i], 1, 2)
    check.values({ "state", i }, name, state[1])
    debug.setlocal(workers[i], 1, 2, { -i })
end
collectgarbage("step", 0)
for i = 1, COUNT do
    check.values({ true, -i }, coroutine.resume(workers[i], {}, 1))
end

-- They end and fail under a resumer that shares a stack with some of them.
coroutine.wrap(function()
    for i = 1, COUNT do
        local ok, result = coroutine.resume(workers[i], nil, i % 3 == 0)
        check.equal(ok and result or result[1], i)
    end
end)()
collectgarbage()
check.values({ "number", 3 }, debug.getlocal(workers[3], 1, 1))
