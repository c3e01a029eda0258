-- Nmap's scripting library: XML, Unicode, Punycode, URLs, base 32 and 64, and tables.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

require "nselib"
corpus.provide{idna = {toASCII = corpus.same}}
local xml, unicode, punycode, url = require "slaxml", require "unicode", require "punycode", require "url"
local base32, base64, tab = require "base32", require "base64", require "tab"
local word, sentence = generate.word, generate.sentence

for _ = 1, 100 do
    local items, rows = {}, tab.new()
    for i = 1, 6 do
        items[i] = ('<item id="%d" name="%s"><b>%s</b> &amp; <br/></item>\n'):format(i, word(), sentence())
        tab.addrow(rows, i, word(), word())
    end
    xml.parseDOM('<?xml version="1.0"?><list><!-- all -->' .. table.concat(items) .. "</list>")
    tab.dump(rows)
    local label = word() .. utf8.char(200 + generate.random(900)) .. word()
    punycode.decode_label(punycode.encode_label(unicode.decode(label, unicode.utf8_dec)))
    unicode.utf16to8(unicode.utf8to16(label .. sentence()))
    url.absolute(("http://%s.org/%s/%s?a=1"):format(word(), word(), word()), "../" .. word())
    url.unescape(url.escape(sentence()))
    base32.dec(base32.enc(word() .. word()))
    base64.dec(base64.enc(sentence()))
end
