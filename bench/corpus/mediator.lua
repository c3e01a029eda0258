-- mediator publishes messages to subscribers in nested channels.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-mediator", "usr/share/lua/5.1")
local mediator = require "mediator"()

local names = generate.list(4, generate.word)
local function make_channel()
    return generate.list(generate.random(3), generate.pick, names)
end

for _ = 1, 300 do
    local channel, options = make_channel(), {}
    if generate.random(4) == 1 then
        options.predicate = function(number) return number % 3 == 0 end
    end
    local subscriber = mediator:subscribe(channel, function(number) return number, number % 20 > 0 end, options)
    mediator:publish(make_channel(), generate.random(100))
    if generate.random(2) == 1 then
        mediator:removeSubscriber(subscriber.id, channel)
    end
end
