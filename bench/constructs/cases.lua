-- Each case is a name and a statement, which runs in a loop over `i` and leaves a result in `r`.
-- The statements share these variables, which are made anew for each case.
local SETUP = [=[
local unpack = table.unpack or unpack
local ints, floats, words, records, by_word, sparse = {}, {}, {}, {}, {}, {}
for k = 1, 1024 do
    ints[k], floats[k], words[k] = k * 7919 % 1021, k / 3, "word" .. k * 31
    records[k] = {id = k, name = words[k], weight = k / 7}
    by_word[words[k]], sparse[k * 1009] = k, k
end
local few, record = {3, 1, 4, 1, 5, 9, 2, 6}, {a = 1, b = 2, c = 3, d = 4, e = 5, f = 6}
local line = "  2027-01-04 12:30:45 GET /index.html 200 5123 the quick brown fox  "
local text = (line .. "\n"):rep(200)
local Class = {}
Class.__index = Class
function Class.new(x, y) return setmetatable({x = x, y = y}, Class) end
function Class:sum() return self.x + self.y end
function Class.__add(a, b) return Class.new(a.x + b.x, a.y + b.y) end
function Class.__eq(a, b) return a.x == b.x end
function Class.__lt(a, b) return a.x < b.x end
function Class.__call(self, k) return self.x + k end
function Class.__concat(a) return a end
function Class.__tostring() return "object" end
local objects, mixed, functions = {}, {}, {}
for k = 1, 1024 do objects[k] = Class.new(k, -k) end
for k = 1, 8 do
    local class = setmetatable({get = load("return " .. k)}, Class)
    class.__index = class
    functions[k] = class.get
    for j = k, 1024, 8 do mixed[j] = setmetatable({["field" .. k] = 0, x = j}, class) end
end
local lazy = setmetatable({}, {__index = function(_, k) return k end, __newindex = function() end})
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local function countdown(n) if n == 0 then return 0 end return countdown(n - 1) end
local function tree(depth) return depth > 0 and {tree(depth - 1), tree(depth - 1)} or {} end
local function pair(a, depth) if depth > 0 then local x, y = pair(a, depth - 1) return y, x end return a, 1 end
local function total(...) local s = 0 for k = 1, select("#", ...) do s = s + select(k, ...) end return s end
local function listed(...) local list = {...} return #list end
local function range(n) local k = 0 return function() k = k + 1 if k <= n then return k end end end
local function fail() error("failed") end
local generator = coroutine.wrap(function() while true do coroutine.yield(1) end end)
local thread = coroutine.create(function() while true do coroutine.yield(1) end end)
local sink, counter, out = io.open("/dev/null", "w"), 0, {}
]=]

-- `k` goes round from 1 to 1024.
return SETUP, {
    {"integer arithmetic", "r = (r * 31 + ints[k]) % 1000003"},
    {"float arithmetic", "r = r * 0.5 + floats[k] / 3"},
    {"integer sum of floats", "local s = 0 for j = 1, 64 do s = s + floats[j] * floats[k] end r = s"},
    {"float loop", "for x = 0, 1, 0.0625 do r = r + x end"},
    {"float modulo", "r = floats[k] % 7.5"},
    {"power", "r = floats[k] ^ 1.5"},
    {"global", "G = (G or 0) + 1"},
    {"field", "r = r + records[k].id"},
    {"array swap", "ints[k], ints[1025 - k] = ints[1025 - k], ints[k]"},
    {"array from zero", "out[k - 1] = i r = r + out[0]"},
    {"array filled backward", "local t = {} for j = 32, 1, -1 do t[j] = j end r = t"},
    {"append", "local t = {} for j = 1, 32 do t[#t + 1] = j end r = t"},
    {"queue", "out[i] = i out[i - 16] = nil"},
    {"string key", "r = r + by_word[words[k]]"},
    {"string key store", "by_word[words[k]] = i"},
    {"string key absent", "r = record[words[k]] or by_word[line] or 0"},
    {"sparse key", "r = r + sparse[k * 1009]"},
    {"object key", "out[records[k]] = i"},
    {"new set", "local t = {} for j = 1, 32 do t[words[j + k % 512]] = true end r = t"},
    {"copy record", "local t = {} for key, v in pairs(record) do t[key] = v end r = t"},
    {"ipairs", "for _, v in ipairs(few) do r = r + v end"},
    {"pairs of array", "for _, v in pairs(few) do r = r + v end"},
    {"pairs of record", "for _, v in pairs(record) do r = r + v end"},
    {"pairs of dictionary", "for _, v in pairs(by_word) do r = r + v end"},
    {"next", "r = next(record) and next(out)"},
    {"closure iterator", "for v in range(8) do r = r + v end"},
    {"new record", "out[k] = {x = i, y = k}"},
    {"new object", "out[k] = Class.new(i, k)"},
    {"new closure", "out[k] = function() return i end"},
    {"tree", "r = tree(5)"},
    {"method", "r = r + objects[k]:sum()"},
    {"method of 8 classes", "r = r + mixed[k]:get() + mixed[k].x"},
    {"function of 8", "r = r + functions[k % 8 + 1]()"},
    {"recursion", "r = fib(10)"},
    {"tail calls", "r = countdown(50)"},
    {"two results", "local a, b = pair(i, 6) r = a + b"},
    {"varargs", "r = total(i, k, 3, 4)"},
    {"varargs to table", "r = listed(i, k, 3, 4)"},
    {"upvalue", "counter = counter + ints[k]"},
    {"__add", "r = (objects[k] + objects[1] + objects[2]).x"},
    {"__eq and __lt", "r = objects[k] == objects[5] or objects[k] < objects[9]"},
    {"__call", "r = objects[k](i)"},
    {"__concat", "r = objects[k] .. 'x'"},
    {"__index and __newindex", "lazy[k] = lazy[i] + #lazy.name"},
    {"pcall", "r = pcall(Class.sum, objects[k])"},
    {"pcall of error", "r = pcall(fail)"},
    {"coroutine.wrap", "r = r + generator()"},
    {"coroutine.resume", "r = coroutine.resume(thread)"},
    {"new coroutine", "r = coroutine.wrap(fib)(1)"},
    {"type", "r = type(records[k]) == type(words[k])"},
    {"getmetatable", "r = getmetatable(objects[k]) == Class"},
    {"rawget, rawset", "rawset(out, k, rawget(ints, k))"},
    {"tostring integer", "r = tostring(i)"},
    {"tostring float", "r = tostring(floats[k])"},
    {"tonumber", "r = tonumber('12345') + tonumber(line:sub(3, 6))"},
    {"concat", "r = words[k] .. ':' .. i"},
    {"concat in a loop", "local s = '' for j = 1, 32 do s = s .. words[j] end r = s"},
    {"string order", "r = words[k] < words[512]"},
    {"string.byte", "for j = 1, 32 do r = r + line:byte(j) end"},
    {"string.byte of many", "local a, b, c = line:byte(k % 32 + 1, k % 32 + 3) r = a + b + c"},
    {"string.sub of one", "for j = 1, 32 do if line:sub(j, j) == ' ' then r = r + 1 end end"},
    {"string.sub", "r = text:sub(k, k + 10)"},
    {"string.char", "r = string.char(k % 256, 65, 66)"},
    {"string.find plain", "r = text:find('fox', k, true)"},
    {"string.find", "r = text:find('%d+ %a', k)"},
    {"string.match", "r = line:match('^%s*(%d+)-(%d+)-(%d+)')"},
    {"string.match trim", "r = line:match('^%s*(.-)%s*$')"},
    {"string.gmatch", "for word in line:gmatch('%S+') do r = word end"},
    {"string.gsub", "r = line:gsub('%s+', '_')"},
    {"string.gsub function", "r = line:gsub('%a+', string.upper)"},
    {"string.gsub large", "r = text:gsub('fox', 'dog')"},
    {"string.format", "r = ('%d %s %5.2f'):format(i, words[k], floats[k])"},
    {"string.rep", "r = words[k]:rep(8)"},
    {"string.upper", "r = words[k]:upper()"},
    {"string.reverse large", "r = text:reverse()"},
    {"table.insert, remove", "table.insert(out, i) if k % 4 == 0 then for _ = 1, 4 do table.remove(out) end end"},
    {"table.insert in front", "table.insert(ints, 1, table.remove(ints, 1))"},
    {"table.concat", "r = table.concat(words, ',', k % 512 + 1, k % 512 + 8)"},
    {"table.concat large", "r = table.concat(ints, ' ')"},
    {"table.unpack", "local a, b, c = unpack(few) r = a + b + c"},
    {"table.sort", "local t = {unpack(ints, k % 512 + 1, k % 512 + 100)} table.sort(t)"},
    {"table.sort by function",
        "local t = {unpack(ints, k % 512 + 1, k % 512 + 100)} table.sort(t, function(a, b) return a > b end)"},
    {"table.move", "table.move(ints, 1, 64, 1, out)"},
    {"math.floor, max, abs", "r = math.max(math.floor(floats[k]), math.abs(ints[k] - 500))"},
    {"math.max of three", "r = math.max(ints[k], k, 7)"},
    {"math.sqrt, sin", "r = math.sqrt(floats[k]) + math.sin(floats[k])"},
    {"math.log, fmod", "r = math.log(floats[k]) + math.fmod(i, 7)"},
    {"math.random", "r = math.random() + math.random(100)"},
    {"file:write", "sink:write(words[k], i, '\\n')"},
    {"load", "r = load('return ' .. k)()"},
}
