-- A weak key's value is alive only while the key is reachable in some other way.
local check = require "check"

local function count(t)
    local n = 0
    for _ in pairs(t) do
        n = n + 1
    end
    return n
end

local weak = setmetatable({}, { __mode = "k" })
local function add_cycles()
    for _ = 1, 10 do
        local key = {}
        weak[key] = { key }
    end
    weak[1], weak.name = { "item" }, { "field" }
end
add_cycles()
collectgarbage()
check.equal(count(weak), 2)
check.values({ "item", "field" }, weak[1][1], weak.name[1])

-- Each link is stored before the one that leads to it, and the chain alternates between tables.
local LENGTH = 5000
local tables = { setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" }) }
local anchor = {}
local function build_chain()
    local head = {}
    for i = 1, LENGTH do
        local key = {}
        tables[i % 2 + 1][key] = head
        head = key
    end
    anchor.head = head
end
build_chain()
collectgarbage()
check.equal(count(tables[1]) + count(tables[2]), LENGTH)
assert(anchor.head)
anchor.head = nil
collectgarbage()
check.equal(count(tables[1]) + count(tables[2]), 0)
