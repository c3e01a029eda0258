-- A depot prices a stream of parcels. Some branches here are easy to guess from the source, some
-- go against the usual guess, and one changes its habit halfway through. `make demo` shows how
-- each kind of profile fares on them.
local days = tonumber(arg[1]) or 60
local PARCELS_A_DAY = 40000

local seed = 2024
local function roll(sides)
    seed = seed * 48271 % 2147483647
    return seed % sides + 1
end

local function receive(season)
    local parcel = {grams = roll(5000), zone = roll(10) > 1 and 1 or roll(4)}
    if roll(100) <= (season == "holidays" and 80 or 10) then -- rare, until the holidays
        parcel.gift = true
    end
    if roll(20) == 1 then
        parcel.coupon = roll(30)
    end
    return parcel
end

local function price(parcel)
    if parcel.grams <= 0 then -- easy: a path that raises an error is cold
        error("a parcel must weigh something")
    end
    local cents = 300
    for _ = 1000, parcel.grams, 1000 do -- a loop, but a short one
        cents = cents + 45
    end
    if parcel.zone ~= 1 then -- two values usually differ; these do not
        cents = cents * parcel.zone
    end
    if parcel.gift then
        cents = cents + 150
    end
    if parcel.coupon == nil then -- a nil test and an early return, yet the common case
        return cents
    end
    return cents - cents * parcel.coupon // 100
end

local takings = 0
for day = 1, days do
    local season = day > days / 2 and "holidays" or "ordinary"
    for _ = 1, PARCELS_A_DAY do
        takings = takings + price(receive(season))
    end
end
print(("%d parcels, %.2f in postage"):format(days * PARCELS_A_DAY, takings / 100))
