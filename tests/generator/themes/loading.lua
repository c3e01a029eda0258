-- Functions made by `load`: inlined into hot code, replaced, collected, and with other environments.
return {
    setup = {
        [[
        local function make(operator, environment)
            local text = "local k = ... return function(a, b) return (a " .. operator .. " b) + k + (bias or 0) end"
            return assert(load(text, "=made", "t", environment))(`1..9`)
        end]],
        "local sandbox = {bias = 1}",
        "local made = {make('+', sandbox), make('+', sandbox), make('`- * &`', {})}",
        "local combine = made[1]",
        "local looping = load('local n = 0 for i = 1, ... do n = n + i * bias end return n', '=looping', 't', sandbox)",
    },
    report = {"print(sandbox.bias, sandbox.calls, pcall(combine, 1, 2))"},
    operator = {"'`+ - * | ~`'"},
    int = {"combine($int, $int)", "made[$count % 3 + 1]($int, $count)", "looping($count % 9)"},
    statement = {
        "if $rare then made[$count % 3 + 1] = make($operator, sandbox) end",
        "if $rare then sum = sum + load('return ' .. $count .. ' + ...', '=once')($int) end",
        "if $rare then seen[4] = select(2, load('return ' .. $count .. ' +', '=broken')) end",
        "if $rare then load('calls = (calls or 0) + 1', '=counting', 't', sandbox)() end",
    },
    change = {
        "combine = make($operator, `sandbox {} _G`)", "combine = made[`1..3`]",
        "made[`1..3`] = make('+', {bias = `2 0.5`})\ncollectgarbage()",
        "sandbox.bias = `2 3 2.0 $edge_int`", "debug.setupvalue(looping, 1, {bias = `1..9`})",
        "looping = load(string.dump(looping), '=copy', 'b', sandbox)",
        "sandbox.bias = nil\nsetmetatable(sandbox, {__index = {bias = `1..9`}})",
    },
}
