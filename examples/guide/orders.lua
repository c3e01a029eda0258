-- The input of slow.lua and fast.lua: 600 lines of text, each with its fields in some order.
local lines = {}
for i = 1, 600 do
    local fields = {("price=%.2f"):format(i % 40 + 0.25)}
    table.insert(fields, i % 2 + 1, "count=" .. i % 7 + 1)
    table.insert(fields, i % 3 + 1, "zone=" .. i // 5 % 3 + 1)
    lines[i] = table.concat(fields, " ")
end
return lines
