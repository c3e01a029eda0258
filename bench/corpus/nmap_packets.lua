-- Nmap's scripting library: addresses, DNS and SNMP messages.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

require "nselib"
corpus.provide{comm = {}}
local ip, dns, snmp = require "ipOps", require "dns", require "snmp"
local random, word = generate.random, generate.word

local function make_address()
    if random(4) == 1 then
        return ("2001:db8::%x:%x"):format(random(65535), random(65535))
    end
    return ("%d.%d.%d.%d"):format(generate.pick{10, 192, random(223)}, random(255), random(255), random(254))
end

for _ = 1, 100 do
    local address = make_address()
    ip.isPrivate(address)
    ip.get_first_last_ip(address, 8 + random(16))
    ip.str_to_ip(ip.ip_to_str(address))
    local packet = dns.newPacket()
    for _ = 1, random(3) do
        dns.addQuestion(packet, ("%s.%s.org"):format(word(), word()), dns.types.A)
    end
    dns.addQuestion(packet, dns.reverse(address), dns.types.PTR)
    dns.decode(dns.encode(packet))
    local request = snmp.buildGetRequest({reqId = random(60000)}, "1.3.6.1.2.1." .. random(400) .. ".1.0")
    snmp.decode(snmp.encode(snmp.buildPacket(request, 0, word())))
end
