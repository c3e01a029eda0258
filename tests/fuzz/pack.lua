-- The input is a format, data to unpack, and bytes that choose values to pack. pack, unpack and
-- packsize must give the results and the errors that lua5.4 gives.
local transcript = dofile("tests/fuzz/transcript.lua")
local note = transcript.note

local VALUES = {
    0, 1, -1, 127, 128, -129, 255, 65536, 1 << 31, -(1 << 31), 1 << 49, 1 << 56, math.maxinteger,
    math.mininteger, 0.5, -0.0, 3.0, 1e300, 2 ^ 63, math.huge, "", "a", "12", "a\0b", ("long"):rep(70), true,
}

-- A value has no room for the payload of a NaN, so that does not come back.
local function any_is_nan(first, ...)
    return first ~= nil and (first ~= first or any_is_nan(...))
end

local function repack(format, unpacked, ...)
    if unpacked and not any_is_nan(...) then
        note(pcall(string.pack, format, ...))
    end
end

return function(input)
    local format, data, choices = transcript.start(input)
    note(pcall(string.packsize, format))
    note(pcall(string.unpack, format, data, (choices:byte() or 0) % 16 - 8))
    repack(format, note(pcall(string.unpack, format, data)))
    -- A field of a million bytes only costs time.
    if not format:find("c0*%d%d%d%d%d") then
        local values = {}
        for i = 1, #choices do
            values[i] = VALUES[choices:byte(i) % #VALUES + 1]
        end
        local packed, bytes = note(pcall(string.pack, format, table.unpack(values)))
        if packed then
            note(pcall(string.unpack, format, bytes))
        end
    end
    return transcript.finish()
end
