-- What --cpu-profile and --coverage cost on Are We Fast Yet: see docs/profiling.md.
-- Usage, in that suite's Lua folder: profiler_cost.lua TVM
local tvm = assert(arg[1], "usage: profiler_cost.lua TVM")

local OPTIONS = {"--cpu-profile=/dev/null", "--coverage=/dev/null"}
local ITERATIONS = 8
local PROGRAMS = {
    {"DeltaBlue", 6000}, {"Richards", 20}, {"Json", 50}, {"CD", 100}, {"Havlak", 15},
    {"Bounce", 1000}, {"List", 1500}, {"Mandelbrot", 500}, {"NBody", 250000}, {"Permute", 1000},
    {"Queens", 1000}, {"Sieve", 3000}, {"Storage", 300}, {"Towers", 600},
}

-- The fastest iteration, by the harness's own clock. Each compilation is waited for, so that every
-- run has the same code.
local function steady_time(option, program)
    local command = ("'%s' --cache=off --no-background %s harness.lua %s %d %d 2>&1"):format(
        tvm, option, program[1], ITERATIONS, program[2])
    local run = assert(io.popen(command))
    local output, fastest = run:read("a"), math.huge
    assert(run:close(), output)
    for microseconds in output:gmatch("runtime: (%d+)us") do
        fastest = math.min(fastest, tonumber(microseconds))
    end
    return fastest
end

local function print_row(name, sampling, coverage)
    print(("%-15s %+8.1f%% %+8.1f%%"):format(name, 100 * (sampling - 1), 100 * (coverage - 1)))
end

print(("%-15s %9s %9s"):format("", "sampling", "coverage"))
local products = {1, 1}
for _, program in ipairs(PROGRAMS) do
    local plain, ratios = steady_time("", program), {}
    for i, option in ipairs(OPTIONS) do
        ratios[i] = steady_time(option, program) / plain
        products[i] = products[i] * ratios[i]
    end
    print_row(program[1], ratios[1], ratios[2])
end
print_row("geometric mean", products[1] ^ (1 / #PROGRAMS), products[2] ^ (1 / #PROGRAMS))
