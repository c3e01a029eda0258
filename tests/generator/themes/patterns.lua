-- Pattern matching in hot code: results of changing number and type, and callbacks that meddle.
return {
    setup = {
        "local pattern, line = $pattern, 'key=12, (a(b)) x1y2 = 3.5'",
        "local words = {key = 'lock', a = 1, b = false}",
    },
    report = {"print(pattern, line, pcall(string.gsub, line, pattern, words))"},
    pattern = {
        "'`%a+ %d (%w+)=(%d+) ()%l() %b() %f[%w]%w* ^%l .-2 [^,]+ (.)%1 l? %s*$`'",
    },
    some_pattern = {"pattern", "pattern", "$pattern"},
    subject = {"line", "$str", "($str .. line)"},
    int = {
        "(string.find($subject, $some_pattern) or 0)", "select('#', string.match($subject, $some_pattern))",
        "select(2, string.gsub($subject, $some_pattern, ''))",
        "(tonumber(string.match($subject, '%d', $count % 9)) or 0)",
    },
    str = {"string.gsub($str, $some_pattern, `'<%0>' '%1' words string.upper`, 2):sub(1, 12)"},
    any = {"(string.match($subject, $some_pattern))"},
    statement = {
        "local @e:any, @f:any, @g:any = string.find($subject, $some_pattern, $count % 5)",
        "for @e:any, @f:any in string.gmatch($str, $some_pattern) do\n    $body\nend",
        [[
        local @text = string.gsub($str, $some_pattern, function(@e:any)
            $closure
            return $test and $count
        end, 3)
        seen[tick % 8 + 1] = @text]],
    },
    change = {"pattern = $pattern", "line = `'' 'aab' 12.5 'k=1'`", "words.`key a x1y2` = `2.5 'z' nil`"},
    episode = {"pattern = `'[a' '%' '(' '%2' 7 nil`\n$runs\npattern = $pattern"},
}
