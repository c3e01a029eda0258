-- Objects: a spreadsheet whose formulas are trees of nodes from a class hierarchy. Polymorphic
-- method calls, inherited methods, and cached values that an edit invalidates.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local function class(parent)
    local new = setmetatable({}, {
        __index = parent,
        __call = function(self, ...)
            local object = setmetatable({}, self)
            object:init(...)
            return object
        end,
    })
    new.__index = new
    return new
end

local Node = class()
function Node.each_input() end
function Node:holds()
    return self:value() % 2 == 0
end

local Constant = class(Node)
function Constant:init(number)
    self.number = number
end
function Constant:value()
    return self.number
end

local Reference = class(Node)
function Reference:init(cell)
    self.cell = cell
end
function Reference:value()
    return self.cell:value()
end
function Reference:each_input(visit)
    visit(self.cell)
end

local Binary = class(Node)
function Binary:init(left, right)
    self.left, self.right = left, right
end
function Binary:value()
    return self.combine(self.left:value(), self.right:value()) % 10007
end
function Binary:each_input(visit)
    self.left:each_input(visit)
    self.right:each_input(visit)
end

local Add, Multiply, Larger = class(Binary), class(Binary), class(Binary)
function Add.combine(a, b)
    return a + b
end
function Multiply.combine(a, b)
    return a * b
end
Larger.combine = math.max

local Choice = class(Binary)
function Choice:init(left, right, condition)
    Binary.init(self, left, right)
    self.condition = condition
end
function Choice:value()
    return (self.condition:holds() and self.left or self.right):value()
end
function Choice:each_input(visit)
    Binary.each_input(self, visit)
    self.condition:each_input(visit)
end

local Total = class(Node)
function Total:init(cells)
    self.cells = cells
end
function Total:value()
    local sum = 0
    for _, cell in ipairs(self.cells) do
        sum = sum + cell:value()
    end
    return sum % 10007
end
function Total:each_input(visit)
    for _, cell in ipairs(self.cells) do
        visit(cell)
    end
end

local Cell = class()
function Cell:init(formula)
    self.formula, self.readers, self.stale, self.cached = formula, {}, true, 0
    formula:each_input(function(input)
        table.insert(input.readers, self)
    end)
end
function Cell:value()
    if self.stale then
        self.cached, self.stale = self.formula:value(), false
    end
    return self.cached
end
function Cell:invalidate()
    if not self.stale then
        self.stale = true
        for _, reader in ipairs(self.readers) do
            reader:invalidate()
        end
    end
end
function Cell:enter(number)
    self.formula = Constant(number)
    self:invalidate()
end

local ROWS, COLUMNS, EDITS = 20, 12, 60
local random = workload.generator(23)

local function make_formula(above, depth)
    local kind = random(depth > 0 and 10 or 4)
    if kind == 1 then
        return Constant(random(100))
    elseif kind <= 4 then
        return Reference(above[random(COLUMNS)])
    elseif kind == 5 then
        return Total(above)
    end
    local left, right = make_formula(above, depth - 1), make_formula(above, depth - 1)
    if kind == 6 then
        return Choice(left, right, make_formula(above, 0))
    end
    return (kind == 7 and Multiply or kind == 8 and Larger or Add)(left, right)
end

for _ = 1, workload.rounds(90) do
    local sheet = {}
    for row = 1, ROWS do
        sheet[row] = {}
        for column = 1, COLUMNS do
            local formula = row == 1 and Constant(column) or make_formula(sheet[row - 1], 3)
            sheet[row][column] = Cell(formula)
        end
    end
    local bottom_line = Total(sheet[ROWS])
    for _ = 1, EDITS do
        sheet[1][random(COLUMNS)]:enter(random(1000))
        workload.add(bottom_line:value())
    end
end
workload.finish()
