-- Nmap's scripting library: TLS, BSON, packets, statistics and reports of findings.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

require "nselib"
corpus.provide{openssl = {}, rand = {random_string = function(length) return ("x"):rep(length) end}}
local tls, mongodb, packets = require "tls", require "mongodb", require "packet"
local formulas, stdnse, vulns = require "formulas", require "stdnse", require "vulns"
local random, word = generate.random, generate.word

local CIPHERS = {"TLS_RSA_WITH_AES_128_CBC_SHA", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "TLS_RSA_WITH_RC4_128_MD5"}
for _ = 1, 80 do
    local hello = tls.client_hello{protocol = "TLSv1.2", ciphers = generate.list(3, generate.pick, CIPHERS),
        extensions = {server_name = tls.EXTENSION_HELPERS.server_name(word())}}
    tls.record_read(hello, 1)
    tls.cipher_info(generate.pick(CIPHERS))
    mongodb.fromBson(select(2, mongodb.toBson{name = word(), size = random(999), inner = {tag = word()}}))
    local packet = packets.Packet:new()
    packet:build_icmp_echo_request(random(999), 1, generate.sentence(), nil, nil, "\10\0\0\1", "\10\0\0\2")
    packet:build_icmp_header()
    packet:build_ip_packet()
    packets.Packet:new(packet.buf, #packet.buf)
    formulas.median(generate.list(40, random, 1000))
    formulas.looksRandom(generate.sentence():rep(3))
    stdnse.format_output(true, {name = word(), generate.sentence(), generate.list(3, word)})
    stdnse.tohex(stdnse.fromhex(stdnse.tohex(word())), {separator = ":"})
    stdnse.parse_timespec(random(90) .. generate.pick{"", "ms", "m"})
    vulns.format_vuln{title = word(), state = vulns.STATE.VULN, IDS = {CVE = "CVE-1"},
        description = generate.sentence()}
end
