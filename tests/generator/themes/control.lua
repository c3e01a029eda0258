-- Loops and jumps. A loop whose bounds may be odd counts its trips, and stops after a few.
return {
    bounds = {
        "$int, $int", "$int_leaf, $int_leaf, $divisor", "1, $num", "$num, $num, $num_literal",
        "$int_leaf, $edge_float, `1 (-1) 2`", "$edge_int, $edge_int, `1 (-1) $edge_int`",
        "$int_variable#1, $int_variable#1 + `0..4`", "$int_variable, `0..9`, $int_variable",
        "math.maxinteger - $count % 5, `math.maxinteger math.huge`, `1..3`",
        "math.mininteger + $count % 5, `math.mininteger -math.huge`, -`1..3`",
        "562949953421309, 562949953421309 + $count % 6", "-562949953421310, -1e15, -1",
        "`0 0.0 1.0`, `1 2.5`, `0.5 0.25 1`", "$num_leaf, 0, -`1 0.75`",
    },
    statement = {
        [[
        local @trips = 0
        for @j:num = $bounds do
            @trips = @trips + 1
            if @trips > `3..6` then break end
            seen[@trips] = @j
            $body
        end
        sum = sum + @trips]],
        [[
        local @trips = 0
        for @j:num = $bounds do
            @trips = @trips + 1
            seen[@trips] = @j
            if @trips > 5 then break end
        end
        sum = sum + @trips]],
        "for @j:count = $count % 4, `0..3`, `1 2 (-1)` do\n    local @k:int = @j\n    $body\nend",
        "for @j:int = `3..5`, 1, -`1..2` do\n    $body\nend",
        [[
        local @trips = 0
        while @trips < `2..5` and $test do
            @trips = @trips + 1
            $body
        end]],
        [[
        local @trips, @drift:num = 0, `0 1 0.5`
        repeat
            @trips = @trips + 1
            local @last = $test
            @drift = @drift `+ * /` `2 1.5 $int_leaf`
            $body
        until @trips >= `2..5` or @last]],
        [[
        for @j:count = 1, `2..5` do
            if $test then goto @continue end
            do
                $body
            end
            ::@continue::
        end]],
        [[
        for @j:count = 1, 3 do
            for @l:count = @j, 3 do
                if $test then goto `@done @next` end
                sum = sum + @j * @l
            end
            do
                $body
            end
            ::@next::
        end
        ::@done::]],
        -- A state machine, with a loop that has two entries.
        [[
        do
            local @fuel = `3..6`
            if $test then goto @second end
            ::@first::
            @fuel = @fuel - 1
            do
                $block
            end
            ::@second::
            @fuel = @fuel - 1
            sum = sum + $int
            if @fuel <= 0 then goto @stop end
            if $test then goto @first end
            goto @second
            ::@stop::
        end]],
        [[
        if $test then
            $block
        elseif $test then
            $block
        else
            $block
        end]],
        "?looping if `$test $rare $rare` then break end",
        "if $rare then return sum, $any end",
    },
}
