-- wallcalendar reads events from CSV, and computes with dates.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-latex-extra", "usr/share/texlive/texmf-dist/tex/lualatex/wallcalendar")
local csv, date = require "wallcalendar-csv", require "wallcalendar-date"

local function make_event()
    return ("%d-%02d-%02d,%s,%s"):format(1990 + generate.random(40), generate.random(12), generate.random(28),
        generate.word(), generate.pick{"%s", "%s", '"%s, too"'}:format(generate.sentence()))
end

local text = "day,title,note\n" .. table.concat(generate.list(300, make_event), "\n") .. "\n"
local previous = date(2000, 1, 1)
for event in csv.openstring(text, {header = true}):lines() do
    local day = date(event.day):adddays(generate.random(40)):addmonths(1)
    day:fmt("%a %d %B %Y, week %V")
    date.diff(day, previous):spandays()
    previous = day < previous and day or day:copy():setday(1)
end
