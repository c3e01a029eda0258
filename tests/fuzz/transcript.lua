-- A record of calls as one string, so that two implementations can be compared.
local transcript = {}
local lines = {}

-- The three parts of an input. They are cut apart without patterns, which are under test.
function transcript.start(input)
    lines = {}
    local first = input:find("\30", 1, true) or #input + 1
    local second = input:find("\30", first + 1, true) or #input + 1
    return input:sub(1, first - 1), input:sub(first + 1, second - 1), input:sub(second + 1)
end

-- Records its arguments, and returns them.
function transcript.note(...)
    lines[#lines + 1] = ("%q "):rep(select("#", ...)):format(...)
    return ...
end

function transcript.finish()
    return table.concat(lines, "\n")
end

return transcript
