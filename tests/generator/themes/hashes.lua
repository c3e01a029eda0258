-- Keys outside the array, in shapes and in dictionaries. Every value in `map` and `env` is an int.
return {
    setup = {
        "local names = {'a', 'b', 'c', 'd', 'e', 'f', ('long'):rep(`1 1 1 11`), 'x'}",
        "local map = `{} {a=1,b=2} {[0]=1,a=2} {1,2,[0]=3} {[true]=1,c=2,d=3}`",
        "local env = `map {a=1,b=2,c=3,d=4,e=5,f=6} {[-1]=0,a=1,b=2,c=3,d=4}`",
        "local tokens = {{}, {}, print, names}",
        [[
        local function total(t)
            local keys, values = 0, 0
            for key, value in pairs(t) do
                keys = keys + (type(key) == "string" and #key or 100)
                values = values + (math.type(value) == "integer" and value or 1)
            end
            return keys + values
        end]],
    },
    report = {"print(pcall(total, map))", "print(pcall(total, env))"},
    map = {"map", "map", "env"},
    hashed = {
        "names[$count % `2 4 8` + 1]", "names[$count % `2 4 8` + 1]", "names[`1..8`]", "'k' .. $count % `3 80`",
        "$count % `3 9` - `1 2`", "$count % 5 * 1000", "tokens[$count % 4 + 1]", "$count % 2 == 0",
    },
    -- lua5.4 miscompiles an upvalue that is indexed by a bare comparison.
    slot = {"$map[($hashed) or 0]", "$map[($hashed) or 0]", "$map.`a b c`"},
    int = {"($slot or 0)", "($slot or -1)", "(env[names[$count % 4 + 1]] or 0)"},
    test = {"($slot == nil)"},
    statement = {
        "$slot = $kept_int", "$slot = $count", "if $rare then $slot = nil end",
        "local @key = $hashed\n$map#1[@key] = ($map#1[@key] or 0) + 1",
        "local @key = $hashed\nif map[@key] then map[@key] = $count end\nsum = sum + (env[@key] or 0)",
        "local @k:int = env.a or 0\nmap[names[$count % 2 + 1]] = $count\nsum = sum + @k + (env.a or 0)",
        "local @k:int = env[names[1]] or 0\nmap.a = $count\nsum = sum + @k + (env[names[1]] or 0)",
        "for @j = 1, 4 do sum = sum + (env[names[2]] or 0); map[names[@j]] = @j end",
        "local @fresh = {a = $int, b = 2}\n@fresh[names[$count % 3 + 1]] = 5\nsum = sum + @fresh.a + total(@fresh)",
        "local @key = `'x' 'y'`\np[@key] = $count\nsum = sum + p.x + q[@key]",
        "sum = sum + total($map)",
        "for key, value in pairs(map) do map[key] = value `+ -` 1 end",
    },
    change = {
        "map = `{} env {a=1} {[0]=5,b=1}`", "env = {a = 1, b = 2, c = 3, d = 4}", "env[`0.5 0 true`] = 1",
        "for @j = 1, `5 70` do map['n' .. @j] = @j end", "names[`1..4`] = `'z' 7 ('long'):rep(12) 2.5`",
        "setmetatable($map, {__index = {a = 9, [0] = 8}})",
        "setmetatable($map, {__index = function() return 4 end})",
        "setmetatable($map, {__newindex = function(t, k, x) u = 6; rawset(t, k, x) end})",
        "setmetatable(p, {__index = $map})",
    },
    episode = {"do\n    local @old = map\n    map = `nil 5 text`\n    $runs\n    map = @old\nend"},
}
