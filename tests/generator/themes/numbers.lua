-- Every operator, with constant and variable operands near the edges of each representation.
return {
    shift = {"`0 1 5 13 14 15 31 32 49 63 64 65 (-1) (-63) (-64)`", "($int % 140 - 70)", "$int",
             "$edge_int"},
    int = {
        "($int `& | ~` $int)", "($int `& | ~` `1 255 0xffff 0xffffffff (-2) $edge_int`)", "(~ $int)",
        "($int `<< >>` $shift)", "(`1 (-1) $edge_int` `<< >>` $int)",
        "($int `+ - *` $edge_int)", "($edge_int `+ - *` $int)", "($count * $edge_int)",
        "($int `// %` ($edge_int | 1))", "($edge_int `// %` $divisor)",
        "($int `// %` (`1..9` - tick % `50..200`))",
        "(($int & `7 255 0xffffffff`) `+ - * // %` (($int >> `1 15 40 60`) + 1))",
        "(562949953421311 - `0..200` + tick)", "(-562949953421312 + `0..200` - tick)",
        "(math.maxinteger - `0..200` + tick)", "(($count * 1.0) | 0)",
    },
    num = {
        "($num `+ - * / // %` $num)", "($num `+ - * / // %` $edge_float)", "(- $num)",
        "($edge_float `+ - * / // %` $num)", "($int `+ - * / // %` $num_literal)",
        "($num ^ `2 2.0 0.5 (-1) 0 1 3`)", "(`2 0.5 (-1)` ^ ($int % 70))", "($num ^ $num)",
        "($int / $int)", "($int + 0.0)", "(1 / ($num * 0))", "($test and $int or $num)",
        '($num `+ - *` `"2" "0.5" "0x10"`)',
    },
    test = {
        "($int $order $num)", "($num $order $edge_int)", "($int $order $edge_float)",
        "($edge_int $order $int)", "($edge_float $order $num)", "(not ($num $order $num))",
        "($int_variable#1 $order $int_variable#1 + `0.0 1 0.5`)",
        "($num_variable#1 $order $num_variable#1)", "($str $order $str)",
        '(math.type($num) == "integer")',
    },
    statement = {
        "local @k:int = $int", "local @f:num = $num", "seen[tick % 8 + 1] = $num",
        "$int_variable#1 = $int_variable#1 `+ - *` `$int $edge_int 3`",
        "$num_variable#1 = $num_variable#1 `+ - * /` $num",
        "$num_variable = $int",
        "local @k:int, @l:int = $int, $int\n@k, @l = @l, @k + @l",
        "?outer if $rare then print($int, $num, $test) end",
    },
    episode = {"$odd_run\n$odd_run\n$odd_run\n$repair"},
}
