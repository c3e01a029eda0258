-- Errors, their messages and levels, and what the debug library sees of compiled frames.
return {
    setup = {
        -- A function that has two global names may appear under either, so the names are dropped.
        -- So are the host's own frames, below the main chunk.
        [[
        local function trace(message)
            if type(message) ~= "string" then return message end
            if tostring(message):find("by zero", 1, true) or tostring(message):find("'n%", 1, true) then
                return message
            end
            return (debug.traceback(message, 2):gsub("main chunk.*", ""):gsub(": in [^\n]*", ""))
        end]],
        "local function check(fails, value, level) if fails then error(value, level) end return 1 end",
        "local function relay(fails, level) return check(fails, 'relayed', level) + 1 end",
        "local function jump(fails, level) return check(fails, 'jumped', level) end",
        "local function line(level) return debug.getinfo(level, 'l').currentline end",
        "local function where(level) return line(level) + 0 end",
    },
    protected = {"xpcall(work, trace"},
    thrown = {"`'oops' 'oops' 42 nil p`", "$str"},
    fault = {
        "error($thrown, `0..2`)", "check(true, $thrown, `0..3`)", "sum = $int `+ // & .. <` `nil {} thing`",
        "sum = $int `// %` 0", "sum = $obj.missing.field", "$obj:absent($int)", "undefined($int)",
        "seen[`nil 0/0`] = 1", "sum = $int | 0.5", "sum = #$int_variable", "for _ = 1, 2, 0 do end",
        "$any_variable.field.other = 1", "sum = - $str_variable",
    },
    int = {
        "line(`1 2`)", "where(`1..3`)", "`relay jump`(tick == `30..300`, `1..3`)",
        "debug.getinfo(1, 'l').currentline", "select('#', pcall(check, $test, 'x'))",
    },
    test = {"(pcall(`relay jump`, $test, 2))"},
    statement = {
        "if tick == `30..300` then $fault end",
        "local @ok:any, @e:any = pcall(`relay jump`, $test, `1..3`)",
        [[
        local @ok, @result = pcall(function(@a:int)
            $closure
            if `$test $rare` then $fault end
            return $int
        end, $int)
        if @ok then sum = sum + @result else seen[tick % 8 + 1] = @result end]],
        [[
        ?outer
        local @ok, @result = xpcall(function()
            $closure
            if $rare then $fault end
        end, trace)
        if not @ok then print(tick, @result) end]],
        "?outer if $rare then print(trace('here')) end",
        -- The first local of `work` is its number of trips. Elsewhere the slot may be a temporary.
        "?outer if $rare and debug.getlocal(1, 1) == 'n' then print(debug.getlocal(1, `1..4`)) end",
        "?outer if $rare and debug.getlocal(1, 1) == 'n' then debug.setlocal(1, `2 3`, $int_literal) end",
    },
}
