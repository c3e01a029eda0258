-- lua-physical computes with units and uncertainties.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local corpus = require "corpus"
local generate = require "generate"

corpus.use("texlive-latex-extra", "usr/share/texlive/texmf-dist/scripts/lua-physical")
local physical = require "physical"
local Number, units = physical.Number, _G

local function measure(unit)
    return Number(generate.random(90000) / 100, generate.random(50) / 100) * unit
end

for _ = 1, 300 do
    local speed = (measure(units._km) + measure(units._m)) / measure(units._min)
    local energy = (measure(units._kg) * speed ^ 2 / 2):to(units._kJ)
    physical.Quantity.max(energy, measure(units._kJ)):tosiunitx()
    tostring((measure(units._m) * measure(units._m)):sqrt())
end
