-- LuaJIT's disassemblers for ARM and PowerPC read random machine code.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("libluajit-5.1-common", "usr/share/luajit-2.1.0-beta3")
corpus.provide{bit = corpus.bit}

-- Common instructions of each machine, and which of their bits are operands.
local MACHINES = {
    {"jit.dis_arm", "<I4", 0x000ff00f, {0xe0800000, 0xe5900000, 0xe1a00000, 0xe3500000, 0x1a000000, 0xe5800000}},
    {"jit.dis_ppc", ">I4", 0x03fff800, {0x38000000, 0x80000000, 0x90000000, 0x7c000214, 0x54000000, 0x48000000}},
}
for _, machine in ipairs(MACHINES) do
    local module, layout, operands, starts = table.unpack(machine)
    local code = generate.list(1500, function()
        return layout:pack(generate.pick(starts) | generate.random(1 << 30) & operands)
    end)
    require(module).disass(table.concat(code), 0x1000, corpus.nothing)
end
