-- What the drivers in bench/corpus share. Their packages are not installed but unpacked, each in a
-- folder of its name under $TVM_PACKAGES. The drivers only run the code, to have it profiled.
local corpus = {}

local root = assert(os.getenv "TVM_PACKAGES", "TVM_PACKAGES must name the folder of unpacked packages")
package.cpath = ""
math.randomseed(1)

-- Makes the modules in a folder of a package loadable, and returns the folder's path.
function corpus.use(package_name, folder)
    local path = ("%s/%s/%s/"):format(root, package_name, folder)
    package.path = ("%s?.lua;%s?/init.lua;%s"):format(path, path, package.path)
    return path
end

-- Stands in for modules that the host program has in C.
function corpus.provide(modules)
    for name, module in pairs(modules) do
        package.loaded[name] = module
    end
end

-- Sets globals that the host program has.
function corpus.define(globals)
    for name, value in pairs(globals) do
        rawset(_G, name, value)
    end
end

function corpus.nothing() end

function corpus.same(value)
    return value
end

-- LuaJIT's bit library, as far as the packages use it.
local function signed(value)
    return (value + 0x80000000 & 0xffffffff) - 0x80000000
end
corpus.bit = {
    band = function(a, b) return signed(a & b) end,
    bor = function(a, b) return signed(a | (b or 0)) end,
    tobit = signed,
    arshift = function(a, n) return signed(a) // (1 << n) end,
    ror = function(a, n) return signed((a & 0xffffffff) >> n | a << 32 - n) end,
    lshift = function(a, n) return signed(a << n) end,
    rshift = function(a, n) return signed((a & 0xffffffff) >> n) end,
    tohex = function(a, digits) return ("%08x"):format(a & 0xffffffff):sub(-(digits or 8)) end,
}

return corpus
