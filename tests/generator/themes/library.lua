-- The library functions that the compiler knows, with ordinary and odd arguments, and replaced.
return {
    setup = {
        "local floor, abs, max, byte, sub = math.floor, math.abs, math.max, string.byte, string.sub",
        "local queue = {}",
        "math.randomseed(`1..9`)",
    },
    report = {"print(#queue, queue[1], queue[#queue])"},
    index = {"`1 1 2 0 (-1) (-2) 9`", "$count % 6", "$int % 9 - 4", "$int", "$edge_int", "2.0"},
    finite = {"($int / `2 3 (-4)`)", "($count * 0.3)", "$int"},
    builtin = {
        "math.`floor ceil abs max min sqrt sin cos exp`", "string.`byte char len sub`", "table.insert",
        "`type select assert rawget ipairs pairs setmetatable getmetatable floor abs byte`",
    },
    int = {
        "`math.floor math.ceil floor`($finite)", "`math.abs abs`($int)", "`math.max math.min max`($int, $int)",
        "math.`max min`($int`, ,1,` $int)", "(`string.byte byte`($str, $index) or 0)",
        "(($str):byte() or 0)", "(($str):byte($count_variable#1, $count_variable#1) or 0)",
        "select('#', ($str):byte($index, $index))", "select('#', byte($str, $index))", "($str):len()",
        "string.len($printable)", "#$str", "#type($any)", "(assert($int, 'message'))",
        "(select(`1 2 -1`, $int, $int))", "(rawget($obj, `'x' 'z' 1`) or 0)", "rawlen(queue)",
        "math.floor($int / `1 3 8 10`)", "(math.tointeger($num) or 0)", "math.fmod($int, $divisor)",
        "(($str):find('l', 1, true) or 0)",
    },
    num = {
        "math.`floor ceil abs`($num)", "math.`floor ceil abs`($edge_float + $num)",
        "math.`sqrt sin cos exp log tan`($num)", "math.`max min`($num, $num)", "math.`max min`($num)",
        "math.`max min`($num, `$edge_float $edge_int`)", "math.`max min`(`$edge_float $edge_int`, $num)",
        "math.abs($edge_int + $count)", "(tonumber($str) or 0)", "math.floor(`'3.5' 2.5`, $any)",
    },
    str = {
        "`string.sub sub`($str, $index, $index)", "($str):sub($index)", "type($any)",
        "($str):sub($count_variable#1, $count_variable#1)", "sub($str, $int_variable#1, $int_variable#1)",
        "string.char($int % 26 + 97)", "string.char(65 + tick % `26 26 200`)", "string.char(72, $count % 9 + 97)",
        "($str):`upper lower reverse`()", "($str):rep($count % 3)", "tostring($int | 0)",
        "tostring($num_variable#1 ~= $num_variable#1 or $num_variable#1 * 1)",
        "('%d:%s'):format($count, $str .. '')", "($printable .. $printable .. $printable)",
    },
    any = {"math.type($num)", "getmetatable($any)", "rawequal($any, $any)", "math.ult($int, $int)"},
    test = {
        'type($any) == `"number" "string" "nil" "table" "boolean"`', "($str $order $str)",
        "(getmetatable($any) == nil)",
    },
    statement = {
        "local @s:str = $str", "local @f:num = $num", "local @e:any, @f:any = byte($str, $index)",
        "local @k:int = math.random(`1,6 9 $count+1 $int_literal,9`)", "local @f:num = math.random()",
        "table.insert(queue, $any or 0)", "if #queue > `0..9` then seen[2] = table.remove(queue) end",
        "assert(not ($rare), `'failed' nil 42 p`)", "local @e:any, @f:any = assert($int, $any)",
        "local @s = $str\nfor @j = 1, #@s + `0 1` do sum = sum + (@s:byte(@j) or #@s:sub(@j, @j)) end",
        "if $rare then seen[3] = math.`floor abs sqrt max`(`$odd_number $any`) end",
    },
    change = {
        "math.`floor ceil` = math.`floor ceil`", "math.`max min` = math.`max min`", "floor = math.ceil",
        "math.`sqrt sin abs` = function(x) return x end", "string.len = function() return `1..9` end",
        "do\n    local old = $builtin#1\n    $builtin#1 = function(...) v = 8; return old(...) end\nend",
        "queue = setmetatable({}, {__newindex = function(t, k, x) u = k; rawset(t, k, x) end})",
        "queue = {}", "text = `'' '12' 'a\\0b'`",
        "getmetatable('').__index = setmetatable({len = function() return 2 end}, {__index = string})",
    },
    episode = {
        "$change\n$runs", "text = $odd_string\n$runs\n$repair",
        "do\n    local old = $builtin#1\n    $builtin#1 = nil\n    $runs\n    $builtin#1 = old\nend",
    },
}
