-- Usage: lua5.4 measure.lua 'TVM [OPTIONS]' [CASE...]
-- Runs each of cases.lua at a tenth of its size and at its size, under tvm and lua5.4, and prints
-- user CPU seconds and peak megabytes as a Markdown table.
local CASES = arg[0]:gsub("measure.lua$", "cases.lua")
-- lua5.4 takes quadratic time on some cases.
local CPU_LIMIT = 15

local tvm = assert(arg[1], "usage: measure.lua 'TVM [OPTIONS]' [CASE...]")
local input = os.tmpname()

local function measure(engine, case, size)
    local command = "ulimit -c 0; ulimit -S -t %d; /usr/bin/time -f '%%U %%M' %s %s %s %d %s 2>&1"
    local pipe = assert(io.popen(command:format(CPU_LIMIT, engine, CASES, case.name, size, input)))
    local output = pipe:read("a")
    if pipe:close() then
        local seconds, kilobytes = output:match("^(%S+) (%d+)\n$")
        return ("%.2f s, %.0f MB"):format(seconds, kilobytes / 1024)
    elseif output:find("signal 24") then
        return ("over %d s"):format(CPU_LIMIT)
    end
    os.remove(input)
    error(("%s failed on %s:\n%s"):format(engine, case.name, output), 0)
end

local wanted = {}
for position = 2, #arg do
    wanted[arg[position]] = true
end

print("| Case | Size at 10x | tvm, 1x | lua5.4, 1x | tvm, 10x | lua5.4, 10x |")
print("|---|--:|--:|--:|--:|--:|")
for _, case in ipairs(dofile(CASES)) do
    if wanted[case.name] or not next(wanted) then
        local cells = {case.name, case.size}
        for _, size in ipairs {case.size // 10, case.size} do
            if case.write then
                local file <close> = assert(io.open(input, "w"))
                case.write(size, file)
            end
            cells[#cells + 1] = measure(tvm, case, size)
            cells[#cells + 1] = measure("lua5.4", case, size)
        end
        print("| " .. table.concat(cells, " | ") .. " |")
    end
end
os.remove(input)
