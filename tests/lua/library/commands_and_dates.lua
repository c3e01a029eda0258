local check = require "check"

check.equal(os.execute(), true)
check.values({true, "exit", 0}, os.execute("true"))
check.values({nil, "signal", 9, n = 3}, os.execute("kill -9 $$"))
local pipe = assert(io.popen("echo out; exit 3"))
check.equal(pipe:read("a"), "out\n")
check.values({nil, "exit", 3, n = 3}, pipe:close())
check.equal(os.getenv("A VARIABLE THAT NOBODY SETS"), nil)
check.equal(os.setlocale(), "C")

check.equal(os.date("!%Y-%m-%d %H:%M:%OS %%\0", 86400 * 365 + 61), "1971-01-01 00:01:01 %\0")
local date = os.date("!*t", 86400 * 59)
check.values({1970, 3, 1, 60, 1, false}, date.year, date.month, date.day, date.yday, date.wday, date.isdst)
check.fails("invalid conversion specifier '%Ez'", os.date, "%Ez")
check.equal(os.time(os.date("*t", 1000000000)), 1000000000)
check.equal(os.difftime(5, 2), 3.0)

-- os.time brings the fields into range.
date = {year = 2001, month = 14, day = 29}
os.time(date)
check.values({2002, 3, 1, 12}, date.year, date.month, date.day, date.hour)
check.fails("field 'day' missing in date table", os.time, {year = 2000, month = 1})
check.fails("field 'month' is not an integer", os.time, {year = 2000, month = 1.5, day = 1})
check.fails("field 'year' is out-of-bound", os.time, {year = 1 << 40, month = 1, day = 1})
