-- tinyyaml parses YAML.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-latex-extra", "usr/share/texlive/texmf-dist/tex/luatex/markdown")
local yaml = require "markdown-tinyyaml"

local function make_entry()
    local record = generate.record()
    local lines = {("- id: %d\n  name: \"%s\"\n  active: %s # checked\n  tags: [%s]\n  since: 2019-03-%02d"):format(
        record.id, record.name, record.active, table.concat(record.tags, ", "), generate.random(28)), "  orders:"}
    for _, order in ipairs(record.orders) do
        lines[#lines + 1] = ("    - item: %s\n      price: %g"):format(order.item, order.price)
    end
    lines[#lines + 1] = record.note and "  note: |\n    " .. generate.sentence()
    return table.concat(lines, "\n")
end

for _ = 1, 20 do
    yaml.parse("---\n" .. table.concat(generate.list(8, make_entry), "\n") .. "\n", {timestamps = true})
end
