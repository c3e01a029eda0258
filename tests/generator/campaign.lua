-- One process's share of the seeds: checks each program, and leaves a script for each failure.
local check = require "check"
local generate = require "program"
local shrink = require "shrink"
local tree = require "tree"

local campaign = {}

campaign.TOTALS = {"programs", "compiled", "deoptimized", "compilations", "deopts", "hits", "failed"}

-- Programs run with as many blank lines on top as a report has, so that its line numbers are true.
local REPORT = "-- tvm %s %s\n-- %s\n-- expected: %s\n-- actual:   %s\n"
local BLANK_REPORT = REPORT:gsub("[^\n]", "")
local QUOTED_BYTES = 400

local function one_line(text)
    return ((text or "(nothing)"):sub(1, QUOTED_BYTES):gsub("%c", " "))
end

local function report(settings, name, options, fault, source)
    local path = settings.output .. "/" .. name
    local text = REPORT:format(options, name, fault.kind .. (fault.line and " at line " .. fault.line or ""),
        one_line(fault.expected), one_line(fault.actual))
    check.write(path, text .. source)
    io.stderr:write("FAILED: ", path, "\n", (text:gsub("%-%- (.-\n)", "    %1")))
end

-- A fault of compiled code must stay one, or shrinking could drift to a program whose output Lua
-- leaves open.
local function shrink_failure(settings, prepare, program, options, fault)
    local is_interpreted = options:find(check.INTERPRETER, 1, true)
    shrink(program, function(source)
        local subject = prepare(source)
        local found = subject and check.run(subject, options)
        if not found or found.kind ~= fault.kind then
            return false
        elseif not is_interpreted and check.run(subject, check.INTERPRETER) then
            return false
        end
        fault = found
        return true
    end, settings.shrink)
    return fault
end

-- Returns what the seed adds to each of the totals.
local function check_seed(settings, folder, seed)
    local name = ("seed-%d.lua"):format(seed)
    local function prepare(source)
        return check.prepare(settings.tvm, folder, name, BLANK_REPORT .. source)
    end
    local program, themes = generate(seed)
    local counts = {programs = 1, compilations = 0, deopts = 0}
    local subject, reason = prepare(tree.source(program))
    if not subject then
        counts.failed = 1
        report(settings, name, "", {kind = "lua5.4 rejects it", actual = reason}, tree.source(program))
    end
    local mode_count = seed % settings.every == 0 and settings.modes or 0
    local uses_queue = table.concat(themes, " "):find("marathon")
    for _, options in ipairs(subject and check.configurations(seed, mode_count, uses_queue) or {}) do
        local fault, totals = check.run(subject, options)
        counts.compilations = counts.compilations + (totals.compiled or 0)
        counts.hits = (counts.hits or 0) + (totals.cache_hits or 0)
        counts.deopts = counts.deopts + (totals.deopts or 0)
        if fault then
            counts.failed = 1
            fault = shrink_failure(settings, prepare, program, options, fault)
            report(settings, name, options, fault, tree.source(program))
            break
        end
    end
    os.remove(folder .. "/" .. name)
    counts.compiled = math.min(counts.compilations, 1)
    counts.deoptimized = math.min(counts.deopts, 1)
    return counts
end

-- Seeds are dealt in runs of `every`, so that each process gets its share of the compiled ones.
-- Prints a line for each: the seed, then what it adds to each of TOTALS.
function campaign.run(settings)
    local folder = ("%s/running-%d-%d"):format(settings.output, settings.first, settings.job)
    assert(os.execute("mkdir -p " .. check.quote(folder)))
    local deadline = os.time() + settings.seconds
    for seed = settings.first, settings.last do
        if os.time() >= deadline then
            break
        elseif seed // settings.every % settings.jobs == settings.job - 1 then
            local counts = check_seed(settings, folder, seed)
            local fields = {seed}
            for position, total in ipairs(campaign.TOTALS) do
                fields[position + 1] = counts[total] or 0
            end
            print(table.concat(fields, " "))
        end
    end
    os.remove(folder)
end

return campaign
