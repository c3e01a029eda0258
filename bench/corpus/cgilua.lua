-- CGILua translates pages, serializes sessions and encodes forms.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("lua-cgi", "usr/share/lua/5.1")
local pages, forms, sessions = require "cgilua.lp", require "cgilua.urlcode", require "cgilua.serialize"

local function make_piece()
    return generate.sentence() .. generate.pick{"<%= name %>", "<% if x then %>yes<% end %>", "<?lua f() ?>\n"}
end

for _ = 1, 200 do
    local record = generate.record()
    pages.translate(table.concat(generate.list(8, make_piece)))
    sessions.serialize(record, corpus.nothing)
    forms.parsequery(forms.encodetable{name = record.name, tags = record.tags, text = generate.sentence()}, {})
end
