-- Mandelbrot with a complex-number class. Its getters are called more often than anything else,
-- and cost nothing once they are inlined: see docs/profiling.md.
local Complex = {}
Complex.__index = Complex

function Complex.new(re, im)
    return setmetatable({re = re, im = im}, Complex)
end

function Complex:real()
    return self.re
end

function Complex:imaginary()
    return self.im
end

function Complex:plus(other)
    return Complex.new(self:real() + other:real(), self:imaginary() + other:imaginary())
end

function Complex:squared()
    local re, im = self:real(), self:imaginary()
    return Complex.new(re * re - im * im, 2 * re * im)
end

function Complex:norm()
    local re, im = self:real(), self:imaginary()
    return re * re + im * im
end

local function escape_time(c)
    local z, steps = Complex.new(0.0, 0.0), 0
    while steps < 100 and z:norm() <= 4.0 do
        z = z:squared():plus(c)
        steps = steps + 1
    end
    return steps
end

local size, total = 100 * (tonumber(arg[1]) or 4), 0
for y = 1, size do
    for x = 1, size do
        total = total + escape_time(Complex.new(3 * x / size - 2, 2 * y / size - 1))
    end
end
print(("%d points, %d steps"):format(size * size, total))
