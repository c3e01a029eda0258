-- LDoc's lexer (lua-ldoc): splits modules into tokens, and finds each function's parameters.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local driver = require "driver"
local generate = require "generate"
local lexer = require "ldoc.lexer"

driver.run(130, generate.list(4, generate.lua_module, 8), function(source)
    local tokens = lexer.lua(source, {space = true})
    local counts, signatures = {}, {}
    local in_heading = false
    for kind, text in tokens do
        counts[kind] = (counts[kind] or 0) + 1
        if kind == "keyword" then
            in_heading = text == "function"
        elseif in_heading and kind == "(" then
            in_heading = false
            signatures[#signatures + 1] = {line = lexer.lineno(tokens), (lexer.get_separated_list(tokens))}
        end
    end
    return {counts, signatures}
end)
