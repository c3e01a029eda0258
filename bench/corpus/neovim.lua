-- Neovim's runtime: table helpers, the parser of snippets, and differences between buffers.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

local folder = corpus.use("neovim-runtime", "usr/share/nvim/runtime/lua")
local vim = {str_utf_start = function() return 0 end, str_utf_end = function() return 0 end}
corpus.define{vim = vim, unpack = table.unpack}
dofile(folder .. "vim/shared.lua")
local snippets, sync = require "vim.lsp._snippet", require "vim.lsp.sync"
local word = generate.word

local lines = generate.list(30, generate.sentence)
for _ = 1, 150 do
    local record = generate.record()
    vim.deep_equal(record, vim.tbl_deep_extend("force", vim.deepcopy(record), {address = {city = word()}}))
    vim.tbl_flatten(vim.tbl_map(vim.tbl_values, record.orders))
    vim.tbl_contains(vim.tbl_filter(vim.trim, vim.split(generate.sentence(), " ")), word())
    snippets.parse(("%s(${1:%s}, ${2|%s,%s|}) $TM_FILENAME $0"):format(word(), word(), word(), word()))
    local changed, line = vim.list_slice(lines), generate.random(#lines)
    changed[line] = lines[line]:gsub(" %a+", " " .. word(), 1)
    sync.compute_diff(lines, changed, line - 1, line, line, "utf-8", "\n")
    lines = changed
end
