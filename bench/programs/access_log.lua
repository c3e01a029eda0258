-- Strings: writes a web server's log, parses it back and renders a report. Formatting, patterns,
-- concatenation, tables keyed by strings, and sorting.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local random = workload.generator(71)
local METHODS = {"GET", "GET", "GET", "POST", "PUT", "DELETE"}
local SECTIONS = {"api", "static", "users", "search", "Shop", "docs", "img", "Admin"}
local STATUSES = {200, 200, 200, 200, 200, 304, 404, 500}
local TERMS = {"red%20shoes", "lua", "a%2Bb", "caf%C3%A9", "x%3Cy", "stack+machine"}
local ENTITIES = {["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;"}

local function pick(list)
    return list[random(#list)]
end

local function write_log(count)
    local lines = {}
    for i = 1, count do
        local path = "/" .. pick(SECTIONS) .. "/" .. pick(SECTIONS) .. "/" .. random(500)
        if random(3) == 1 then
            path = path .. "?q=" .. pick(TERMS) .. "&page=" .. random(9)
        end
        lines[i] = ('10.0.%d.%d [%02d:%02d:%02d] "%s %s" %d %d'):format(random(4), random(40),
            random(24) - 1, random(60) - 1, random(60) - 1, pick(METHODS), path, pick(STATUSES),
            random(90000))
    end
    return table.concat(lines, "\n")
end

local function unescape(text)
    return (text:gsub("+", " "):gsub("%%(%x%x)", function(digits)
        return string.char(tonumber(digits, 16))
    end))
end

local function summarize(log)
    local totals = {}
    local function count(key, amount)
        totals[key] = (totals[key] or 0) + amount
    end
    for line in log:gmatch("[^\n]+") do
        local address, hour, method, target, status, bytes =
            line:match('^(%S+) %[(%d+):[%d:]+%] "(%u+) ([^"]*)" (%d+) (%d+)$')
        local mark = target:find("?", 1, true)
        local route = target:sub(1, (mark or 0) - 1):lower():gsub("%d+", ":id")
        count(method .. " " .. route, 1)
        count("bytes to " .. address, tonumber(bytes))
        if status:sub(1, 1) ~= "2" then
            count("trouble at " .. hour .. "h", 1)
        end
        if mark then
            for name, value in target:sub(mark + 1):gmatch("([^&=]+)=([^&]*)") do
                count(name:upper() .. "=" .. unescape(value), 1)
            end
        end
    end
    return totals
end

local function render(totals)
    local rows = {}
    for name, total in pairs(totals) do
        rows[#rows + 1] = {name = name, total = total}
    end
    table.sort(rows, function(a, b)
        if a.total ~= b.total then
            return a.total > b.total
        end
        return a.name < b.name
    end)
    local page = {}
    for i, row in ipairs(rows) do
        local fields = {name = row.name:gsub("[<>&]", ENTITIES), total = tostring(row.total)}
        fields.bar = ("#"):rep(#fields.total)
        page[i] = ("<tr><td>$name</td><td>$total $bar</td></tr>"):gsub("%$(%a+)", fields)
    end
    return table.concat(page, "\n")
end

for _ = 1, workload.rounds(100) do
    workload.add_text(render(summarize(write_log(2500))))
end
workload.finish()
