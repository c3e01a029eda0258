-- Calls of every kind: polymorphic, recursive, in tail position, with any number of values.
local function leaf(name)
    return "local function " .. name .. [[(@a:int, @b:int)
    local sum = 0
    $leaf_body
    return sum + $int`, ,1, ,nil,` $any_leaf
end]]
end

return {
    setup = {
        "local function pass(...) return ... end",
        "local function some(n, ...) if n > 0 then return some(n - 1, n, ...) end return ... end",
        "local function tally(...) return select('#', ...) + (... or 0) end",
        [[
        local function add_all(first, ...)
            for i = 1, select("#", ...) do first = first + (select(i, ...) or 0) end
            return first
        end]],
        "local function tree(n, a) if n < 2 then return a end return tree(n - 1, a) + tree(n - 2, n) end",
        [[
        local ping
        local function pong(n, a, ...) if n == 0 then return a, ... end return ping(n - 1, a + 1) end
        function ping(n, a) if n == 0 then return a end return pong(n - 1, a, n) end]],
        "local step, steps, module = tally, {tally, tally, tally}, {}",
    },
    functions = {
        leaf("first"),
        leaf("second"),
        "step, global_step, module.step = `first second`, `first second`, `first second`",
        "steps = {first, `first second`, $callable}",
        [[
        local function middle(@a:int, @b:int)
            local sum = 0
            $middle_body
            if $test then return $callee(sum, @a) end
            return sum + $int, @b
        end]],
    },
    callable = {
        "`first second tally add_all math.max pass`", "function(a) return a end",
        "setmetatable({}, {__call = function(_, a, b) return b, a end})",
    },
    callee = {"`first second step global_step module.step`", "steps[$count % 3 + 1]"},
    -- Any number of ints, as the end of a list.
    values = {
        "$int", "$int, $int", "pass($int, $int)", "some($count % 4)", "pass()", "(pass($int, 2))",
        "table.unpack({1, 2, 3}, 1, $count % 4)", "?varargs ...", "?varargs ...", "?varargs $int, ...",
        "?varargs select(`1 2 3`, ...)", "ping($count % 5, $int)", "some(`1 9 30`)",
    },
    int = {
        "?calls ($callee($int, $int))", "?calls ($callee($int, $int, $values))",
        "?outer (middle($int, $int))", "tally($values)", "add_all($int, $values)",
        "select('#', $values)", "(select(`1 2 -1 -2`, $int, $int, $values))", "tree($count % 5, $int)",
        "(ping($count % 7, $int))", "table.pack($values).n", "(({$values})[`1..3`] or 0)",
        "?varargs ((...) or 0)", "?varargs (select($count % 3 + 1, ...) or 0)",
    },
    statement = {
        "?calls $callee($int, $int)", "?calls local @k:int, @e:any, @f:any = $callee($int, $int)",
        "?outer local @k:int, @e:any = middle($int, $int)", "local @e:any, @f:any, @g:any = $values",
        "?outer if $rare then print($values) end", "if $rare then return pass(sum, $values) end",
        "$any_variable, seen[1] = $values",
        [[
        local function @variadic(@a:int, ...)
            local @e:any, @f:any = ...
            $closure
            return @a, ...
        end
        local @k:int = tally(@variadic($int, $values))]],
    },
    change = {
        "`step global_step module.step steps[1] steps[3]` = $callable",
        "module = {step = $callable, other = 1}",
        "tally = function(a) return a or `1..9` end",
    },
    episode = {
        "`step global_step module.step` = `nil 1 {}`\n$runs\nstep, global_step, module.step = first, second, first",
    },
}
