-- Fields that come and go, objects that alias, and objects that need not be allocated.
return {
    setup = {
        'local names = {"x", "y", "z"}',
        "local holder = {}",
    },
    functions = {"holder.item, holder[1], holder[2], holder[3] = p, q, $first_object, $first_object"},
    report = {"print(holder.item.x, holder[2].y, holder[3].w, p.a, q.k)"},
    obj = {"$obj_variable", "holder.item", "holder[$count % 3 + 1]"},
    extra = {"`z z a b c d e f k`"},
    int = {
        "$obj.`x y`", "($obj.$extra or 0)", "($obj[names[$count % 3 + 1]] or 0)",
        "($new_object).`x y`", "(rawget($obj, names[`1..3`]) or 0)", '(_G["g"] or 0)',
    },
    any = {"$obj.$extra", "$obj[`1 2 text`]"},
    test = {"($obj `== ~=` $obj)", "$obj.z"},
    statement = {
        "local @o:obj = $new_object", "local @o:obj = $obj", "local @o:obj = $test and $obj or $new_object",
        "$obj.$extra = `$kept_int $count nil`", "$obj.z = $test and $count or nil",
        "$obj[names[$count % 3 + 1]] = $kept_int", 'rawset($obj, "`x y z`", $kept_int)',
        "local @k:int = $obj#1.x\n$obj.x = $kept_int\nsum = sum + $obj#1.x",
        "local @k:int = g\n`_G _ENV`[`'g' 'g' 'unused'`] = $count\nsum = sum + g",
        "for @j = 1, 3 do $obj.x = (p.x + q.`x y` + @j) % 101 end",
        [[
        local @o = {}
        @o.`x y z` = 1
        if $test then @o.a = $int end
        @o.b, @o.c, @o.d, @o.e, @o.f = 1, 2, $any, 4, $int
        if $rare then thing = @o end
        local @k:int = @o.f + (@o.a or 0) + (@o.x or 0)]],
        [[
        local @inner:obj = $new_object
        local @outer = {left = @inner, right = $test and @inner or $obj}
        @outer.left.x = $kept_int
        $block
        sum = sum + @outer.right.x]],
        [[
        local @chain
        for @j = 1, $count % 4 do @chain = {value = @j, link = @chain} end
        while @chain do sum, @chain = sum + @chain.value, @chain.link end]],
        "?outer $obj_variable = $new_object", "?outer holder.item = $new_object",
        "?outer $obj_variable = $obj", "?outer if $test then p, q = q, p end",
    },
    change = {
        "`p q holder.item holder[2]` = `p q $first_object`", "$obj.$extra = `1 nil`",
        "p.a, p.b, p.c, p.d, p.e, p.f, p.k = 1, 2, 3, 4, 5, 6, 7",
        'for @j = 1, `3 40 200` do $obj["key" .. @j] = @j end',
        "$obj[`1 2 2.5 true`] = 1", "p.x = nil; p.k = 1; p.x = 2",
        'for @j = 1, `10 100` do _G["global" .. @j] = @j end',
    },
    episode = {
        "`p q`.`x y w` = nil\n$runs\n$repair",
        [[
        do
            local @p, @q = p, q
            q = `nil 5 text {}`
            $runs
            p, q, holder = @p, @q, {@q, @p, @q, item = @p}
        end
        $repair]],
    },
}
