local function fee(weight)
    if weight > 90 then return weight * 3 end
    return 5
end

local total = 0
for parcel = 1, 1000000 do
    total = total + fee(parcel % 100)
end
print(total)
