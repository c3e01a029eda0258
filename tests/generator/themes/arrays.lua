-- Computed keys. `list`, `other` and `reals` are always sequences of 4 to 12 items, and the first
-- two may be one table. `sparse` has holes, so its length is never taken.
return {
    setup = {
        "local list, reals = {1, 2, 3, 4, 5, 6}, {0.5, 1.5, 2.5, 3.5}",
        "local other = `list {9,8,7,6}`",
        "local sparse = `{} {1,2,3,4,5,6,7,8} {1,nil,3} {[2]=1,[100]=2}`",
        "local grid = {{1, 2, 3, 4}, list, {5, 6, 7, 8}, other}",
    },
    report = {"print(table.unpack(list))", "print(table.unpack(other))", "print(table.unpack(reals))",
              "print(table.unpack(sparse, -2, 20))"},
    list = {"list", "list", "other", "grid[$position]"},
    position = {"`1..4`", "$count % 4 + 1", "($int & 7) % 4 + 1", "$count % 4 + 1.0"},
    key = {"$count % `4..20`", "$int % 12 - 2", "$int", "`1..9`", "$count % 8 / 2", "$edge_int",
           '`true "x" p 2^53 (-0.0)`', "$str"},
    int = {
        "$list[$position]", "$list[$position]", "#$list", "list[#list]", "other[$count % #other + 1]",
        "($list[$key] or 0)", "(sparse[$key] or -1)", "({$int, $int, 3, 4})[$position]",
    },
    num = {"reals[$position]", "(reals[$int] or 0.5)"},
    -- lua5.4 miscompiles an upvalue that is indexed by a bare comparison.
    any = {"sparse[$any or false]", "$list[$num]"},
    test = {"(sparse[$key] == nil)", "($list == $list)"},
    statement = {
        "$list[$position] = $kept_int or 0", "reals[$position] = $kept_num or 0",
        "sparse[$key] = `$kept_int $kept_int nil`", "sparse[$count % 16] = $test and $int or nil",
        "local @k:int = list[$position#1]\nother[$position] = $kept_int or 0\nsum = sum + list[$position#1]",
        "local @k = $kept_int or 0\nif #list < 12 then list[#list + 1] = @k end",
        "local @k = $kept_int or 0\nif #other < 12 then table.insert(other, `@k 1,@k`) end",
        "if #list > 4 and $count % 3 == 0 then list[#list] = nil end",
        "if #other > 4 then sum = sum + table.remove(other`,1 ,#other ,2`) end",
        "if #list > 4 then sum = sum + table.remove(list) end",
        "local @j = $position\nlist[1], list[@j] = list[@j], list[1]",
        "for @j = 1, #list do sum = sum + list[@j] * other[`1..4`] end",
        "for @j = 2, 4 do list[@j] = (other[@j - 1] + list[1]) % 97 end",
        "for @j:count = 1, 4 do\n    local @k:int = $list[@j]\n    $body\nend",
        [[
        local @fresh = {}
        for @j = 1, $count % `3 7 20` do @fresh[`@j #@fresh+1`] = `@j @j*0.5 true` end
        sum = sum + #@fresh
        seen[1] = @fresh[`1..5`] ]],
        [[
        local @pair = {$int, $any}
        @pair[$count % 2 + 1] = $int
        if $rare then thing = @pair end
        local @k:int = @pair[1] ]],
        "table.move(list, 1, 3, 2, `list other`)",
        "?outer if $test then list, other = other, list end",
    },
    change = {
        "other = `list {4,3,2,1,0}`", "list = {1, 2, 3, `4 4.0 $edge_int`}", "grid[`1..4`] = list",
        "reals[`1..4`] = `1 $edge_float`", "list.name = 1", "sparse = {}",
        "for @j = 40, 1, -1 do sparse[@j] = @j end",
        "setmetatable(sparse, {__index = `list {7,7,7}`})",
        "setmetatable(sparse, {__newindex = function(t, k, x) u = 5; rawset(t, k, x) end})",
    },
    episode = {
        "list[`1..4`] = $odd_number or false\n$runs\n$repair\n$refill",
        "do\n    local @old = sparse\n    sparse = `nil 5 text`\n    $runs\n    sparse = @old\nend",
        "$refill\n$runs",
    },
    refill = {
        [[
        print(table.unpack(list))
        for _, t in ipairs {list, other, reals, table.unpack(grid)} do
            table.move({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 1, #t, 1, t)
        end]],
    },
}
