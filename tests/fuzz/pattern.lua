-- The input is a pattern, a subject and a replacement. find, match, gmatch and gsub must give the
-- results and the errors that lua5.4 gives.
local transcript = dofile("tests/fuzz/transcript.lua")
local note = transcript.note

local STEP_BUDGET = 200000

-- Backtracking tries each way to share the subject among the repetitions, so the more of those
-- there are, the shorter the subject has to be.
local function affordable_length(pattern, length)
    local repetitions = select(2, pattern:gsub("[*+?-]", "")) + 1
    local ways = 1
    for bytes = 1, length do
        ways = ways * (bytes + repetitions) // bytes
        if ways > STEP_BUDGET then
            return bytes - 1
        end
    end
    return length
end

local function each_match(subject, pattern, start)
    for first, second in subject:gmatch(pattern, start) do
        note(first, second)
    end
end

return function(input)
    local pattern, subject, replacement = transcript.start(input)
    subject = subject:sub(1, affordable_length(pattern, #subject))
    local start = (replacement:byte() or 0) % 16 - 8
    note(pcall(string.find, subject, pattern))
    note(pcall(string.find, subject, pattern, start, true))
    note(pcall(string.match, subject, pattern, start))
    note(pcall(each_match, subject, pattern, start))
    note(pcall(string.gsub, subject, pattern, replacement))
    note(pcall(string.gsub, subject, pattern, note, 3))
    return transcript.finish()
end
