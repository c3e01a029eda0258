-- The generator's command line: starts the processes, and sums what they found.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local campaign = require "campaign"
local check = require "check"

local USAGE = [[
usage: lua5.4 fuzz.lua [OPTION...] TVM SEEDS
       lua5.4 fuzz.lua --print SEED
SEEDS is N, FIRST:LAST, or a duration such as 90s, 20m or 8h, which starts at a random seed.
  --jobs=N      processes (1)
  --every=N     only every Nth program is also compiled (1)
  --modes=N     in how many of the profile modes (4)
  --shrink=N    seconds to spend on shrinking each failure (120)
  --output=DIR  where failures go (build/fuzz)
]]
local UNIT_SECONDS = {s = 1, m = 60, h = 3600}
local LEAST = {jobs = 1, every = 1, modes = 1, shrink = 0, job = 1, first = 0}

local function refuse(reason)
    io.stderr:write("fuzz.lua: ", reason, "\n", USAGE)
    os.exit(2)
end

local function read_seeds(settings, seeds)
    local amount, unit = seeds:match("^(%d+)([smh])$")
    if amount then
        settings.seconds = tonumber(amount) * UNIT_SECONDS[unit]
        settings.first, settings.last = settings.first or math.random(1 << 40), math.maxinteger
        return
    end
    local first, last = seeds:match("^(%d+):(%d+)$")
    settings.seconds = math.huge
    settings.first = math.tointeger(tonumber(first or seeds))
    settings.last = math.tointeger(tonumber(last or seeds))
    if not settings.first or not settings.last or settings.first > settings.last then
        refuse(("'%s' is neither a range of seeds nor a duration"):format(seeds))
    end
end

local function read_settings()
    local settings, words = {jobs = 1, every = 1, modes = 4, shrink = 120, output = "build/fuzz"}, {}
    for _, word in ipairs(arg) do
        local name, value = word:match("^%-%-(%a+)=(.+)$")
        if name == "output" then
            settings.output = value
        elseif LEAST[name] and value:find("^%d+$") and tonumber(value) >= LEAST[name] then
            settings[name] = tonumber(value)
        elseif word:find("^%-") then
            refuse("bad option " .. word)
        else
            words[#words + 1] = word
        end
    end
    if #words ~= 2 then
        refuse("expected TVM and SEEDS")
    end
    local resolver <close> = assert(io.popen("realpath -e " .. check.quote(words[1])))
    settings.tvm = resolver:read("l") or refuse("no tvm at " .. words[1])
    read_seeds(settings, words[2])
    return settings
end

-- Each job writes to a file, since a pipe that waits for its turn to be read would fill.
local function start_job(settings, job)
    local words = {"exec lua5.4"}
    for position = 0, #arg do
        words[#words + 1] = check.quote(arg[position])
    end
    local path = os.tmpname()
    local command = ("%s --job=%d --first=%d >%s"):format(table.concat(words, " "), job, settings.first, path)
    return {process = assert(io.popen(command, "w")), path = path}
end

local function supervise(settings)
    local jobs, totals, last = {}, {}, settings.first
    for job = 1, settings.jobs do
        jobs[job] = start_job(settings, job)
    end
    for _, name in ipairs(campaign.TOTALS) do
        totals[name] = 0
    end
    local all_finished = true
    for _, job in ipairs(jobs) do
        all_finished = job.process:close() and all_finished
        for line in io.lines(job.path) do
            local next_field = line:gmatch("%S+")
            last = math.max(last, tonumber(next_field()))
            for _, name in ipairs(campaign.TOTALS) do
                totals[name] = totals[name] + tonumber(next_field())
            end
        end
        os.remove(job.path)
    end
    totals.seeds = settings.first .. ":" .. last
    print((("seeds $seeds: $programs programs, $compiled through compiled code, $deoptimized deoptimized"
        .. " ($compilations compilations, $deopts deoptimizations, $hits cache hits), $failed failed")
        :gsub("%$(%a+)", totals)))
    return all_finished and totals.failed == 0
end

if arg[1] == "--print" then
    local program, themes = require("program")(math.tointeger(tonumber(arg[2] or "")) or refuse("expected a seed"))
    io.write("-- ", table.concat(themes, ", "), "\n", require("tree").source(program))
    return
end
local settings = read_settings()
if settings.job then
    campaign.run(settings)
else
    os.exit(supervise(settings))
end
