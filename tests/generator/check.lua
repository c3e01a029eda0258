-- Runs a program under lua5.4 and under tvm, and says how they differ.
local check = {}

local MODES = {"none", "static", "dynamic", "random"}
local THRESHOLDS = {2, 2, 5, 5, 20, 60}
local EXTRAS = {"--no-inline", "--no-osr", "--ratio=2"}
local GUARD_PERIODS = {1, 3, 17, 101}
local EXACT_OUTPUTS = {"--log=log.csv", "--coverage=lines.info"}
-- One run in this many has each of --gc-stress, --fail-guard, one of EXTRAS and one of EXACT_OUTPUTS.
local RARITY = 6
-- Processor time finds a hang however busy the machine is; the clock only finds a deadlock.
local PROCESSOR_SECONDS, CLOCK_SECONDS = 20, 300
local OUTPUT_LIMIT = 1 << 26
local CACHE = " --cache=cache"
-- Gives the shapes and classes of a second run other numbers than those of the first.
local RENUMBERING = " -e 'rawset(package, 1, setmetatable({one = 1, two = 2}, {__index = {}}))'"

check.INTERPRETER = "--max-tier=0"

function check.quote(word)
    return "'" .. word:gsub("'", [['\'']]) .. "'"
end

function check.write(path, text)
    local file <close> = assert(io.open(path, "w"))
    assert(file:write(text))
end

-- Reads a file and removes it, so that a later run cannot be judged by it.
local function take(path)
    local file <close> = io.open(path)
    os.remove(path)
    return file and file:read("a") or ""
end

-- `count` of the modes. Those with counters are likelier to stay, since only they make guards.
local function choose_modes(count)
    local modes = table.move(MODES, 1, #MODES, 1, {})
    while #modes > count do
        table.remove(modes, math.min(math.random(#modes), math.random(#modes)))
    end
    return modes
end

-- The options of each run of a seed's program, simplest first. It is compiled in `mode_count` modes.
-- With none, it runs in just one of the interpreter's tiers.
function check.configurations(seed, mode_count, uses_queue)
    math.randomseed(seed, 1)
    local function sometimes(option)
        return math.random(RARITY) == 1 and " " .. option or ""
    end
    local list = {check.INTERPRETER, "--max-tier=1 --profile=" .. MODES[math.random(3, 4)]}
    if mode_count == 0 then
        table.remove(list, math.random(#list))
    end
    for _, mode in ipairs(choose_modes(mode_count)) do
        local policy = "--compile-after=" .. THRESHOLDS[math.random(#THRESHOLDS)]
        if uses_queue then
            -- Only a run that waits for the worker repeats exactly, so most do.
            policy = math.random(RARITY) == 1 and "--max-tier=2" or "--no-background"
        end
        list[#list + 1] = ("--profile=%s %s --seed=%d%s%s"):format(mode, policy, math.random(1000),
            sometimes(EXTRAS[math.random(#EXTRAS)]),
            sometimes("--fail-guard=" .. GUARD_PERIODS[math.random(#GUARD_PERIODS)])) .. CACHE
    end
    for position, options in ipairs(list) do
        list[position] = options .. sometimes("--gc-stress") ..
            sometimes(EXACT_OUTPUTS[math.random(#EXACT_OUTPUTS)])
    end
    return list
end

-- Addresses and the sign of a NaN may differ. So may the line of an integer division by zero, for
-- which lua5.4 gives that of the last instruction that could have called something.
local function normalize(output)
    return (output:gsub("(%a): 0x%x+", "%1"):gsub("%-nan", "nan")
        :gsub(":%d+: (attempt to divide by zero)", ": %1")
        :gsub(":%d+: (attempt to perform 'n%%%%?0')", ": %1"))
end

local function execute(subject, command)
    local pipe = assert(io.popen(
        ("cd %s && ulimit -c 0 && ulimit -S -t %d && exec timeout --foreground %d %s %s 2>errors </dev/null")
            :format(check.quote(subject.folder), PROCESSOR_SECONDS, CLOCK_SECONDS, command, subject.name)))
    local output = pipe:read(OUTPUT_LIMIT) or ""
    local succeeded, how, status = pipe:close()
    return {
        output = normalize(output),
        ending = not succeeded and how .. " " .. status or nil,
        errors = take(subject.folder .. "/errors"),
    }
end

-- The exact counts in a prediction log, as sorted lines. No field of these logs holds a comma.
local function exact_counts(log)
    local rows, columns = {}, nil
    for line in log:gmatch("[^\r\n]+") do
        local fields, positions = {}, {}
        for field in (line .. ","):gmatch("(.-),") do
            fields[#fields + 1] = field
            positions[field] = #fields
        end
        if columns then
            rows[#rows + 1] = ("line %s, site %s: %s executions, share %s\n"):format(
                fields[columns.line], fields[columns.site], fields[columns.executions],
                fields[columns.actual])
        end
        columns = columns or positions
    end
    table.sort(rows)
    return table.concat(rows)
end

local function take_counts(subject)
    return exact_counts(take(subject.folder .. "/log.csv")) .. take(subject.folder .. "/lines.info")
end

local function difference(kind, expected, actual)
    local next_expected, next_actual = expected:gmatch("(.-)\n"), (actual .. "\n"):gmatch("(.-)\n")
    local number, wanted, got = 0
    repeat
        number, wanted, got = number + 1, next_expected(), next_actual()
    until wanted ~= got or not wanted
    return {kind = ("%s differs"):format(kind), line = number, expected = wanted, actual = got}
end

-- Writes a program into `folder`, and runs it under lua5.4. Returns the subject for check.run, or
-- nil and the reason that the program is of no use.
function check.prepare(tvm, folder, name, source)
    local subject = {tvm = check.quote(tvm), folder = folder, name = name, counts = {}}
    check.write(folder .. "/" .. name, source)
    local reference = execute(subject, "lua5.4")
    if reference.ending then
        return nil, reference.ending .. ": " .. reference.errors
    end
    subject.expected = reference.output
    return subject
end

local function run_once(subject, options)
    local run = execute(subject, ("%s %s --stats=stats.json"):format(subject.tvm, options))
    local statistics = take(subject.folder .. "/stats.json")
    local totals = {}
    for key, count in statistics:gmatch('"([%w_]+)":%s*(%d+)') do
        totals[key] = tonumber(count)
    end
    local logs = options:find("--log", 1, true)
    local exact = options:match("%-%-log%S+") or options:match("%-%-coverage%S+")
    local counts = exact and take_counts(subject)
    if run.ending or run.errors ~= "" and not logs then
        return {kind = run.ending or "wrote to stderr", expected = "a quiet exit", actual = run.errors}, totals
    elseif run.output ~= subject.expected then
        return difference("output", subject.expected, run.output), totals
    elseif not exact then
        return nil, totals
    end
    if not subject.counts[exact] then
        execute(subject, ("%s %s %s"):format(subject.tvm, check.INTERPRETER, exact))
        subject.counts[exact] = take_counts(subject)
    end
    local expected = subject.counts[exact]
    return counts ~= expected and difference(logs and "log" or "coverage", expected, counts) or nil, totals
end

-- Returns the fault or nil, and tvm's totals. A fault has a `kind`, and `expected` and `actual`.
-- With a cache, it runs twice: to fill it, and to use it.
function check.run(subject, options)
    if not options:find(CACHE, 1, true) then
        return run_once(subject, "--cache=off " .. options)
    end
    local fault, totals = run_once(subject, options)
    if not fault then
        local again
        local logs = options:find("--log", 1, true) -- a log would show the renumbering
        fault, again = run_once(subject, logs and options or options .. RENUMBERING)
        totals.cache_hits = again.cache_hits
    end
    os.execute("rm -rf " .. check.quote(subject.folder .. "/cache"))
    return fault, totals
end

return check
