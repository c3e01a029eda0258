-- Captured variables: fresh in each iteration, shared, escaping, and assigned behind a loop's back.
return {
    setup = {
        [[
        local function counter(n)
            return function(by) n = n + by; return n end, function() return n end
        end]],
        "local bump, peek = counter(0)",
        "local saved = {peek, peek, peek}",
        "local function get_fixed() return fixed end",
        "local function set_fixed(n) fixed = n end",
    },
    report = {"print(pcall(peek))", "print(pcall(saved[1]))", "print(pcall(saved[2]))"},
    int = {
        "bump($count)", "peek()", "saved[$count % 3 + 1]()", "get_fixed()", "counter($int)($int)",
        "(function(a) return a + $int_leaf end)($int)",
    },
    statement = {
        "local @k:int = $int\nsaved[$count % 3 + 1] = function() return @k end",
        "local @k = $int\nif $rare then saved[1] = function() @k = @k + 1; return @k end end",
        "for @j = 1, 3 do saved[@j] = function() @j = @j + 1; return @j end end",
        [[
        local @k:int = $int
        local function @add(by) @k = @k + by end
        @add($int_leaf)
        $block
        @add(`1 1 0.5`)]],
        [[
        local function @inner(@a:int)
            $closure
            return $int
        end
        local @k:int = @inner($int)
        if $test then @k = @inner(@k) end]],
        [[
        local @up, @read = counter($int)
        for @j = 1, 3 do sum = sum + @read() + @up(@j) + @read() end]],
        [[
        do
            local @j = 1
            ::@again::
            local @k = @j * $count
            saved[@j] = function() return @k end
            @j = @j + 1
            if @j <= 3 then goto @again end
        end]],
        "local @k:int = fixed\nif $rare then set_fixed($count) end\nsum = sum + fixed",
        [[
        ?outer
        local function @meddle()
            if $rare then
                $change
            end
        end
        sum = sum + $int#1
        @meddle()
        sum = sum + $int#1]],
    },
    change = {
        "bump, peek = counter(`1 2.0 $edge_int`)", "fixed = `$int_literal $edge_int 2.0`",
        "set_fixed(`1..9`)", "debug.setupvalue(`get_fixed peek`, 1, `1..9`)",
        "debug.upvaluejoin(get_fixed, 1, peek, 1)", "peek = get_fixed",
    },
}
