-- The generic `for`, and variables that are closed.
return {
    setup = {
        "local items = `{1,2,3,4} {5,6,7,nil,9} {1,2,x=3,y=4}`",
        "local function upto(n, i) if i < n then return i + 1, i * 2 end end",
        [[
        local function range(n)
            local i = 0
            return function() i = i + 1; if i <= n then return i, n - i end end
        end]],
        "local walk, closed = ipairs, 0",
        "local closer = setmetatable({}, {__close = function(_, e) closed = closed + (e and 100 or 1) end})",
        "local resource = `closer nil false`",
    },
    report = {"print(closed, table.unpack(items, 1, 6))"},
    ordered = {
        "ipairs(items)", "ipairs(items)", "walk(items)", "ipairs({$int, $int, $int})", "range($count % 4)",
        "upto, `1..4`, 0", "upto, 3, 0, `closer resource`", "ipairs(items), items, `0..2`",
    },
    unordered = {"pairs($table)", "pairs($table)", "next, $table", "next, $table, nil, resource"},
    table = {"items", "items", "$obj", "{$int, $int, k = $int}", "{}"},
    int = {"closed", "(items[`1..5`] or 0)"},
    test = {"(next($table) == nil)"},
    statement = {
        "for @j:count, @k:int in $ordered do\n    $body\nend",
        "for @j:count, @k:int, @e:any in $ordered do\n    $body\nend",
        "for @j, @k in $ordered do sum = sum + @j * @k end",
        [[
        local @total = 0
        for key, value in $unordered do
            @total = @total + (math.type(key) and 1 or 2)
            if math.type(value) == "integer" then @total = @total + value end
        end
        sum = sum + @total]],
        "for _ in $unordered do u = tick; closed = closed + 1 end",
        [[
        local @map = {1, 2, 3, a = 4, b = 5, [$count + 10] = 6}
        for key, value in pairs(@map) do @map[key] = value % 2 == $count_variable % 2 and value + 1 or nil end
        for _, value in next, @map do closed = closed + value end]],
        "items[`1..5`] = `$count $count nil`",
        -- A loop of its own: lua5.4 forgets to close a generic `for` that such a block can break out of.
        "repeat\n    local @guard <close> = `closer resource`\n    $block\nuntil true",
        [[
        do
            local @guard <close> = setmetatable({}, {__close = function()
                $closure
            end})
            local @second <close> = resource
            $block
        end]],
    },
    change = {
        "items = `{} {1,2} {1,2,3,4,5,6} {k=1,[1]=2,[2]=3}`", "items.`k l` = `1 nil`",
        "setmetatable(items, {__index = {1, 2, 3, 4, 5}})",
        "setmetatable(items, {__index = function(_, i) if i <= 5 then return i end end})",
        "setmetatable(items, {__pairs = function() return upto, 3, 0 end})",
        "walk = function() return `range(2) upto,3,0`  end", "resource = `closer nil false`",
        "getmetatable(closer).__close = function() closed = closed + 7 end",
    },
    episode = {
        "resource = `1 {}`\n$runs\nresource = closer",
        "items = `nil 5 text`\n$runs\nitems = {3, 2, 1}",
    },
}
