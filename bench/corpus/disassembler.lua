-- LuaJIT's disassembler reads random machine code.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("libluajit-5.1-common", "usr/share/luajit-2.1.0-beta3")
corpus.provide{bit = corpus.bit}
local x86 = require "jit.dis_x86"

-- Common instructions of x86-64, each with the number of random bytes that complete it.
local STARTS = {{"\x48\x89", 1}, {"\x48\x8b\x45", 1}, {"\x8b", 1}, {"\xe8", 4}, {"\x74", 1}, {"\x0f\x84", 4},
    {"\x48\x83\xc0", 1}, {"\x55", 0}, {"\xc3", 0}, {"\xf2\x0f\x58", 1}, {"\x41\xb8", 4}, {"\x85", 1}}

local function make_instruction()
    local start = generate.pick(STARTS)
    return start[1] .. string.pack("<I4", generate.random(1 << 30)):sub(1, start[2])
end

x86.disass64(table.concat(generate.list(3000, make_instruction)), 0x1000, corpus.nothing)
