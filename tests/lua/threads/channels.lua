local check = require "check"
local thread = require "tvm.thread"

-- Messages keep their order, and outlast the closing.
local channel = thread.channel(3)
channel:send(1)
channel:send(nil)
channel:send(false)
channel:close()
channel:close()
check.values({1}, channel:receive())
check.values({n = 1}, channel:receive())
check.values({false}, channel:receive())
check.values({nil, "closed", n = 2}, channel:receive())
check.fails("attempt to send on a closed channel", channel.send, channel, 1)
check.fails("capacity must be at least 1", thread.channel, 0)

-- With several senders and receivers on a narrow channel, each message arrives once.
local jobs = thread.channel(2)
local senders, receivers = {}, {}
for i = 1, 3 do
    senders[i] = thread.spawn(function(out, first)
        for n = first, 900, 3 do
            out:send({n = n})
        end
    end, jobs, i)
    receivers[i] = thread.spawn(function(source)
        local sum = 0
        for job in source.receive, source do
            sum = sum + job.n
        end
        return sum
    end, jobs)
end
for _, sender in ipairs(senders) do
    sender:join()
end
jobs:close()
check.equal(receivers[1]:join() + receivers[2]:join() + receivers[3]:join(), 900 * 901 // 2)

-- A channel travels inside a message, and comes back as the same handle.
local requests, replies = thread.channel(1), thread.channel(1)
local server = thread.spawn(function(source)
    local request = source:receive()
    request.reply:send(request.reply)
end, requests)
requests:send({reply = replies})
assert(rawequal(replies:receive(), replies))
server:join()

-- It lives on in a message when its handle is gone.
do
    local inner = thread.channel()
    inner:send("kept")
    requests:send(inner)
end
collectgarbage()
check.equal(requests:receive():receive(), "kept")

-- Closing wakes a waiting sender; a to-be-closed variable closes.
local blocked
do
    local full <close> = thread.channel(1)
    full:send(1)
    blocked = thread.spawn(function(out) out:send(2) end, full)
end
check.fails("closed channel", blocked.join, blocked)

-- A wait that can never end is an error in the first thread, which can then mend it.
check.fails("deadlock: every thread is waiting", replies.receive, replies)
local waiting = thread.spawn(function(source) return source:receive() end, replies)
check.fails("deadlock", waiting.join, waiting)
replies:send("late")
check.equal(waiting:join(), "late")
