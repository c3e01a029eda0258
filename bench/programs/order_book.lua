-- Objects: an exchange matches buy and sell orders. Linked lists, records that change in place, a
-- table keyed by number with deletions, and a new metatable for each object.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local Level = {}

function Level.new(price)
    return setmetatable({price = price, volume = 0}, {__index = Level})
end

function Level:append(order)
    order.level, order.previous = self, self.last
    if self.last then
        self.last.next = order
    else
        self.first = order
    end
    self.last = order
    self.volume = self.volume + order.quantity
end

function Level:unlink(order)
    if order.previous then
        order.previous.next = order.next
    else
        self.first = order.next
    end
    if order.next then
        order.next.previous = order.previous
    else
        self.last = order.previous
    end
    self.volume = self.volume - order.quantity
end

-- One side of the book. Its levels are sorted with the best price last.
local Side = {}

function Side.new(direction)
    return setmetatable({direction = direction, levels = {}}, {__index = Side})
end

function Side:level_at(price)
    local levels, position = self.levels, #self.levels
    while position > 0 and (levels[position].price - price) * self.direction > 0 do
        position = position - 1
    end
    if position > 0 and levels[position].price == price then
        return levels[position]
    end
    local level = Level.new(price)
    table.insert(levels, position + 1, level)
    return level
end

function Side:best()
    local levels = self.levels
    while #levels > 0 and not levels[#levels].first do
        table.remove(levels)
    end
    return levels[#levels]
end

local Book = {}

function Book.new()
    local book = {buy = Side.new(1), sell = Side.new(-1), open = {}, turnover = 0, trades = 0}
    return setmetatable(book, {__index = Book})
end

function Book:cancel(id)
    local order = self.open[id]
    if order then
        order.level:unlink(order)
        self.open[id] = nil
    end
end

function Book:trade(taker, maker)
    local quantity = math.min(taker.quantity, maker.quantity)
    taker.quantity, maker.quantity = taker.quantity - quantity, maker.quantity - quantity
    maker.level.volume = maker.level.volume - quantity
    self.turnover, self.trades = self.turnover + quantity * maker.price, self.trades + 1
    if maker.quantity == 0 then
        self:cancel(maker.id)
    end
end

function Book:submit(order)
    local own, other = self[order.side], order.side == "buy" and self.sell or self.buy
    while order.quantity > 0 do
        local level = other:best()
        if not level or (order.price and (level.price - order.price) * own.direction > 0) then
            break
        end
        self:trade(order, level.first)
    end
    if order.quantity > 0 and order.price then
        own:level_at(order.price):append(order)
        self.open[order.id] = order
    end
end

local random = workload.generator(37)
for _ = 1, workload.rounds(110) do
    local book, middle = Book.new(), 5000
    for id = 1, 12000 do
        local action, side = random(20), random(2) == 1 and "buy" or "sell"
        if action <= 6 then
            book:cancel(id - random(40))
        elseif action == 7 then
            book:submit{id = id, side = side, quantity = random(300)}
            middle = middle + random(5) - 3
        else
            local price = middle - book[side].direction * (random(16) - 4)
            book:submit{id = id, side = side, quantity = random(100), price = price}
        end
    end
    workload.add(book.turnover)
    workload.add(book.trades)
end
workload.finish()
