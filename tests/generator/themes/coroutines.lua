-- Yields in mid-loop, through calls, pcall, metamethods and iterators, with changes meanwhile.
return {
    overrides = {protected = {"pcall(drive, work", "pcall(drive, work", "pcall(work"}},
    setup = {
        "local function pause(x) if coroutine.isyieldable() then return coroutine.yield(x) end return 0 end",
        "local function deep(n, x) if n == 0 then return pause(x) end return deep(n - 1, x) + 1 end",
        "local lazy = setmetatable({}, {__index = function(_, k) return pause(k) end})",
        "local function slowly(n, i) if i < n then return i + 1, pause(i) end end",
        [[
        local numbers = coroutine.wrap(function(x)
            for i = 1, math.huge do x = coroutine.yield(i % 100, x) end
        end)]],
    },
    functions = {
        [[
        local function drive(...)
            local thread, yields = coroutine.create(pcall), 0
            local results = table.pack(coroutine.resume(thread, ...))
            while coroutine.status(thread) == "suspended" do
                yields, seen[8] = yields + 1, results[2]
                if $rare then
                    $change
                end
                if yields == `20..99` then return "closed", coroutine.close(thread) end
                results = table.pack(coroutine.resume(thread, tick == `30..300` and 0.5 or yields))
            end
            return yields, table.unpack(results, 1, results.n)
        end]],
    },
    int = {"(numbers($any))"},
    statement = {
        "?outer local @k:int = pause($any)", "?outer if `$test $rare` then pause(sum) end",
        "?outer local @k:int = deep($count % 3, $int)", "?outer local @k:int = lazy[$count]",
        "?outer local @ok:any, @k:int = pcall(pause, $int)",
        "?outer sum = sum + $int#1\npause()\nsum = sum + $int#1",
        "?outer for @j:count, @k:int in slowly, 2, 0 do\n    $body\nend",
        [[
        local @source = coroutine.wrap(function(@a:int)
            for @j = 1, 3 do coroutine.yield(@j, $int_leaf + @j) end
        end)
        sum = sum + @source($int)
        for _, @k in @source do sum = sum + @k end]],
        [[
        local @thread = coroutine.create(function(@a:int)
            $closure
            return coroutine.yield($int)
        end)
        local @ok:any, @e:any = coroutine.resume(@thread, $int)
        seen[4] = coroutine.status(@thread)]],
    },
}
