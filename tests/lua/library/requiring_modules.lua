local check = require "check"

local path = os.tmpname()
local function write(text)
    local file <close> = assert(io.open(path, "w"))
    file:write(text)
end

package.path, package.cpath = "/absent/?.lua;" .. path, "/absent/?.so"
write("return table.concat({...}, ' ')")
check.values({"first " .. path, path}, require "first")
check.values({"first " .. path}, require "first")
write("")
check.values({true, path}, require "silent")
write("package.loaded[...] = 'stored'")
check.values({"stored", path}, require "self_storing")
write("+")
check.fails("error loading module 'broken' from file '" .. path .. "':\n\t", require, "broken")
write("coroutine.yield()")
check.fails("attempt to yield across a C-call boundary", coroutine.wrap(require), "yielding")
os.remove(path)

package.preload.ready = string.len
check.values({5, ":preload:"}, require "ready")

package.path = "/absent/?.lua"
table.insert(package.searchers, string.upper)
check.values({false, table.concat({
    "module 'a.b' not found:",
    "no field package.preload['a.b']",
    "no file '/absent/a/b.lua'",
    "no file '/absent/a/b.so'",
    "no file '/absent/a.so'",
    "A.B",
}, "\n\t")}, pcall(require, "a.b"))

check.values({nil, "no file '/absent/a-b'\n\tno file '/absent/a-b/a-b'", n = 2},
             package.searchpath("a::b", "/absent/?;/absent/?/?", "::", "-"))
check.equal(package.loadlib("/absent/library.so", "*"), nil)
check.equal(package.loaded.string, string)
package.path = nil
check.fails("'package.path' must be a string", require, "anything")
