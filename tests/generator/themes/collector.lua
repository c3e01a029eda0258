-- Collections in mid-loop, while young objects are held only by compiled code or by old objects.
-- Weak tables and the count of finalizers are read only just after a full collection.
return {
    setup = {
        "local weak, ephemerons = setmetatable({}, {__mode = 'v'}), setmetatable({}, {__mode = 'k'})",
        "local finalized = 0",
        "local mortal = {__gc = function(o) finalized = finalized + o.weight end}",
        "local old = {{0}, {0}, {0}, field = {0}, big = 0, name = ''}",
        "local cell = {0}",
    },
    report = {"collectgarbage()\nprint(finalized, old[1][1], old.field[1], old.big, old.name, cell[1])"},
    collect = {"collectgarbage()", "collectgarbage('step')", "local _ = ('x'):rep(300000)"},
    int = {"old[$count % 3 + 1][1]", "old.field[1]", "cell[1]", "(old.big % 1000)", "#old.name"},
    statement = {
        "old[$count % 3 + 1] = {$kept_int}", "old.field = {$kept_int}", "cell = {$count}",
        "old.big = (1 << 60) + $count", "old.name = 'name' .. $count",
        "if $rare then $collect end",
        [[
        local @young, @large, @name = {$int, {$count}}, (1 << 55) + $count, "n" .. $count
        local function @read() return @young[2][1] end
        if $rare then $collect end
        $block
        sum = sum + @young[1] + @read() + @large % 7 + #@name]],
        "setmetatable({weight = $count}, mortal)",
        [[
        local @kept = {$count}
        weak[1], weak[2] = @kept, {}
        ephemerons[@kept] = {@kept}
        if $rare then
            collectgarbage()
            sum = sum + finalized + (weak[2] and 1 or 2) + (weak[1] == @kept and 4 or 8)
            sum = sum + ephemerons[@kept][1][1]
        end]],
    },
    change = {"collectgarbage()", "collectgarbage('`incremental generational`')"},
}
