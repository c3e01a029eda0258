-- Debian's C modules, unchanged.
local check = require "check"

local lfs = require "lfs"
local path = os.tmpname()
local file = assert(io.open(path, "w"))
file:write("four"):flush()
check.equal(lfs.lock(file, "w"), true)
file:close()
check.fails("closed file", lfs.lock, file, "w")
check.equal(lfs.attributes(path).size, 4)
os.remove(path)
local names = {}
for name in lfs.dir("tests/lua") do names[name] = true end
check.equal(names["check.lua"], true)

local lpeg = require "lpeg"
local number = lpeg.R "09" ^ 1 / tonumber
local list = lpeg.P {"(" * lpeg.Ct((number + lpeg.V(1) + " ") ^ 0) * ")"}
check.equal(list:match("(1 (2 (30)) 4)")[2][2][1], 30)
check.equal(lpeg.Cs((lpeg.P "a" / string.upper + 1) ^ 0):match(("ab"):rep(600)), ("Ab"):rep(600))
check.fails("inner", lpeg.match, lpeg.Cmt(1, function() error "inner" end), "x")

local cjson = require "cjson"
local decoded = cjson.decode '{"list": [1.5, null, "\\u20ac"]}'
check.values({1.5, cjson.null, "\u{20AC}"}, table.unpack(decoded.list))
check.equal(cjson.encode(decoded), '{"list":[1.5,null,"\u{20AC}"]}')
check.fails("Expected value", cjson.decode, "[,")

local socket = require "socket.core"
local server, client = socket.tcp4(), socket.tcp4()
assert(server:bind("127.0.0.1", 0) and server:listen())
assert(client:connect(server:getsockname()))
local peer = assert(server:accept())
client:send("hello\n")
check.equal(socket.select({peer}, nil, 60)[1], peer)
check.equal(peer:receive(), "hello")
client:close()
check.values({nil, "closed", "", n = 3}, peer:receive())

-- socket.protect yields by a continuation, and catches what socket.newtry throws.
local resume = coroutine.wrap(socket.protect(function() socket.newtry()(nil, coroutine.yield(1)) end))
check.equal(resume(), 1)
check.values({nil, "thrown", n = 2}, resume("thrown"))
