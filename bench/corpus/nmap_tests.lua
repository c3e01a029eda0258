-- Nmap's scripting library runs its own tests.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"

require "nselib"
corpus.provide{openssl = {}, nsedebug = {tostr = tostring}, rand = {}, comm = {}, lpeg = {}}
package.loaded.unittest = nil
require "unittest".run_tests{"asn1", "bits", "coap", "gps", "mqtt", "url", "ipOps", "formulas", "dns"}
