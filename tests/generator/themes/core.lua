-- What every program has. expand.lua explains the notation.
--
-- A type says what a value is during warm-up; later it may be anything.
--   int, num, str, any   an integer, a number, a short string, any value
--   obj                  a table with the ints x and y, the num w, and perhaps the int z
--   count                always a small integer that is not negative; never assigned
--
-- Rules that all themes keep, so that one output is the right one:
--   - Neither an address nor a NaN becomes a string, except in `print`.
--   - `#` meets no hole, and the body of a `pairs` loop does not depend on the order.
--   - A function that is called within an expression assigns no local of its caller.
-- A `change` leaves the program working. An `episode` may break it, but then repairs it.
return {
    variables = {
        {"tick", "count"}, {"u", "int"}, {"v", "int"}, {"real", "num"}, {"text", "str"},
        {"thing", "any"}, {"p", "obj"}, {"q", "obj"},
    },
    setup = {
        "local tick, sum, seen = 0, 0, {}",
        'local u, v, real, text, thing = `0..9`, `1..99`, 0.25, "lua", $plain_value',
        "local fixed, limit <const> = $int_literal, `2..9`",
        "g, h = `0..9`, 1.5",
    },
    objects = {"local p = $first_object", "local q = `p $first_object $first_object`"},
    script = {
        [[
        local function work(n, @a:int, @b:int, @x:num, @s:str, @o:obj, @e:any, ...)
            local sum, @c:int, @y:num = 0, $int_literal, $num_literal
            for @i:count = 1, n do
                tick = tick + 1
                $main_body
            end
            return sum, @a, @b, @c, @x, @y, @s, @e
        end]],
        "$warm_up",
        "$episodes",
    },
    report = {
        "print(tick, sum, u, v, real, text, thing, g, h)",
        "print(p.x, p.y, p.w, p.z, q.x, q.y, q.w, q.z)",
    },

    -- Values.
    int_literal = {"`0..9`", "`1..4`", "`1..300`", "(-`1..9`)"},
    num_literal = {"`0.5 1.5 2.0 0.1 3.25 (-1.5) 1e3 (-2.0)`"},
    str_literal = {'`"a" "bc" "hello" "x1y2" "Lua5.4" "z"`'},
    plain_value = {"`nil true false`", "$int_literal", "$num_literal", "$str_literal"},
    edge_int = {
        "`0 (-1) 255 256 0x7fffffff 0x80000000 0xffffffff 0x100000001 (-0x80000001)`",
        "(`1 -1` * (1 << `47 48 49 49 49 50 53 62`) `+ -` `0..2`)",
        "`562949953421311 562949953421312 (-562949953421312) (-562949953421313)`",
        "`math.maxinteger math.mininteger 0x7ffffffffffffffe 0x8000000000000001`",
    },
    edge_float = {
        "`0.0 (-0.0) (0/0) (1/0) (-1/0) 1e308 5e-324 (-0.5) 0.49999999999999994`",
        "`0x1p49 (-0x1p49) 562949953421311.5 0x1p53 0x1p63 (-0x1p63) 0x1p64 0x1p31`",
        "`1.0 2.0 3.0 (-1.0) 64.0 2.5`",
    },
    odd_number = {
        "$edge_int", "$edge_int", "$edge_int", "$edge_float", "$edge_float", "$int_literal",
        '`"10" "0x10" "2.5" "1e1" "-3"`', '`nil nil false true "word" {} print`',
    },
    odd_string = {'`"" "12" "\\0\\255" 42 2.5 nil false {}`', '("long"):rep(`10..20`)'},
    fields = {
        "{x = $int_literal, y = $int_literal, w = $num_literal}",
        "{x = $int_literal, y = $int_literal, w = $num_literal, z = 3}",
        "{w = $num_literal, y = $int_literal, x = $int_literal}",
    },
    first_object = {"$fields"},
    new_object = {"{x = $kept_int, y = $int_leaf, w = $num_leaf}", "$fields"},

    -- Expressions.
    count = {"$count_variable", "$count_variable", "($count_variable `+ * //` `1..3`)"},
    obj = {"$obj_variable"},
    int_place = {"`u v g`", "$obj.`x y`"},
    num_place = {"`real h`", "$obj.w"},
    int_leaf = {"$int_variable", "$int_variable", "$count", "$int_place", "$int_literal",
                "`fixed limit $int_literal`"},
    num_leaf = {"$num_variable", "$num_variable", "$num_place", "$num_literal", "$int_leaf"},
    str_leaf = {"$str_variable", "$str_variable", "$str_literal"},
    any_leaf = {"$any_variable", "$any_variable", "$plain_value", "$obj"},
    test_leaf = {"($count % `2..5` == `0 1`)", "$any_variable", "($int_leaf $order $int_leaf)"},
    order = {"`< <= > >= == ~=`"},
    divisor = {"`1 2 3 4 7 8 10 256 (-1) (-3) (-4)`", "($count + 1)", "($int | 1)"},
    int = {
        "($int `+ - *` $int)", "($int `+ -` $int)", "($int `+ - *` $int_literal)",
        "($int `// %` $divisor)", "($test and $int or $int)", "(- $int)",
    },
    num = {"($num `+ - *` $num)", "($num `+ - * /` $num_literal)", "($int / $divisor)", "$int"},
    printable = {
        "$str", "$count", "($int | 0)",
        '($num_variable#1 ~= $num_variable#1 and "NaN" or $num_variable#1)',
    },
    str = {"($str .. $printable)", "($test and $str or $str)"},
    any = {"$int", "$num", "$str", "$test", "($any `and or` $any)"},
    test = {
        "($int $order $int)", "($num $order $num)", "($any `== ~=` $any)", "(not $test)",
        "($test `and or` $test)",
    },
    rare = {"tick == `20..250`", "tick % `17..60` == `0..16`", "tick % `7..13` == 0"},
    -- What is stored mostly stays small, or all would soon be large integers and infinities.
    kept_int = {"($int % `100 251 1009`)", "($int % 65536)", "$int"},
    kept_num = {"($num % `8 100.5`)", "($num * 0.25)", "$num"},

    -- Statements.
    observe_int = {"sum = sum % 1000003 * 3 + $int_variable", "sum = sum + $int_variable"},
    observe_num = {"seen[tick % 8 + 1] = $num_variable", "sum = sum + ($num_variable > 1 and 1 or 2)"},
    observe_str = {"seen[tick % 8 + 1] = $str_variable", "sum = sum + #$str_variable"},
    observe_any = {"seen[tick % 8 + 1] = $any_variable", "sum = sum + ($any_variable and 1 or 2)"},
    observe_obj = {"sum = sum + $obj_variable.`x y`"},
    statement = {
        "local @k:int = $int", "local @k:int = $int", "local @f:num = $num", "local @e:any = $any",
        "local @s:str = $str",
        "$int_variable = $kept_int", "$num_variable = $kept_num", "$any_variable = $any",
        "$int_place = $kept_int", "$num_place = $kept_num",
        "$str_variable = string.sub($str, `-9 -5 -3`)",
        "sum = sum % 1000003 * 3 + $int", "sum = sum % 1000003 * 3 + $int",
        "seen[tick % 8 + 1] = $any",
        "if $test then\n    $block\nend",
        "if $test then\n    $block\nelse\n    $block\nend",
        "for @j:count = 1, `2..4` do\n    $body\nend",
        "?outer if $rare then\n    $change\nend",
        "?outer if $rare then\n    $change\nend",
        '?outer if $rare then print(tick, sum, string.format("%q", $num), $any) end',
        -- A change of type that no branch of its own announces.
        "?outer $int_variable = ({[`20..200`] = $odd_number})[tick] or $int_leaf",
    },
    change = {"$int_place = `$edge_int 3.0 7`", "$num_place = `$edge_float 2`", "thing = $plain_value"},

    -- The script.
    trips = {"`1..6`", "`5..25`"},
    rest = {"$str_literal, `p q`, $plain_value`, ,1, ,1,2,3,` $int_literal", '"abc", p, thing'},
    protected = {"pcall(work"},
    run = {"print($protected, $trips, $int_literal, $int_literal, $num_literal, $rest))"},
    odd_run = {
        "print($protected, $trips, $odd_number, $int_literal, $num_literal, $rest))",
        "print($protected, $trips, $int_literal, $odd_number, $num_literal, $rest))",
        "print($protected, $trips, $edge_int, $edge_int, $odd_number, $rest))",
        "print($protected, $trips, 1, 2, $edge_float, `$odd_string $str_literal`, `q $first_object`))",
    },
    repair = {
        [[
        print(u, v, real, text, g, h, p.x, q.y, p.w, table.unpack(seen, 1, 8))
        u, v, real, text, g, h = `0..9`, `1..9`, 0.75, "moon", `0..9`, 2.5
        p.x = 1; p.y = 2; p.w = 0.5; p.z = nil; q.x = 3; q.y = 4; q.w = 1.5; q.z = nil]],
    },
    episode = {
        "$odd_run\n$odd_run\n$repair",
        "$odd_run\n$repair\n$runs",
        "$change\n$runs\n$repair",
        "$change\n$runs\n$repair",
        "$change\n$change\n$runs",
        "`u v g h real p.x p.y q.x q.w` = $odd_number\n$runs\n$repair",
    },
}
