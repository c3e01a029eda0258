-- Floats: trains a small neural network to tell whether a point lies in a ring. Nested loops over
-- arrays of floats, with only operations that IEEE 754 defines exactly.
package.path = arg[0]:gsub("[^/]*$", "../support/?.lua", 1)
local workload = require "workload"

local random = workload.generator(67)
local RATE = 0.02

local function uniform()
    return (random(2001) - 1001) / 1000
end

local function filled(count, make)
    local array = {}
    for i = 1, count do
        array[i] = make()
    end
    return array
end

local function zero()
    return 0.0
end

local function new_layer(inputs, outputs)
    local function weight()
        return uniform() * 2 / math.sqrt(inputs)
    end
    return {
        weights = filled(outputs, function() return filled(inputs, weight) end),
        biases = filled(outputs, uniform),
        outputs = filled(outputs, zero),
        errors = filled(outputs, zero),
    }
end

local function forward(layer, inputs)
    for j = 1, #layer.weights do
        local row, sum = layer.weights[j], layer.biases[j]
        for i = 1, #row do
            sum = sum + row[i] * inputs[i]
        end
        layer.outputs[j] = sum / (1 + math.abs(sum))
    end
    return layer.outputs
end

local function backward(layer, inputs, input_errors)
    for i = 1, #inputs do
        input_errors[i] = 0.0
    end
    for j = 1, #layer.weights do
        local row, flatness = layer.weights[j], 1 - math.abs(layer.outputs[j])
        local gradient = layer.errors[j] * flatness * flatness
        local change = RATE * gradient
        for i = 1, #row do
            input_errors[i] = input_errors[i] + gradient * row[i]
            row[i] = row[i] - change * inputs[i]
        end
        layer.biases[j] = layer.biases[j] - change
    end
end

local layers = {[0] = new_layer(1, 2), new_layer(2, 32), new_layer(32, 32), new_layer(32, 1)}

local function train_on(x, y)
    local signal = layers[0].outputs
    signal[1], signal[2] = x, y
    for i = 1, #layers do
        signal = forward(layers[i], signal)
    end
    local squared = x * x + y * y
    local miss = signal[1] - ((squared > 0.2 and squared < 0.7) and 0.8 or -0.8)
    layers[#layers].errors[1] = miss
    for i = #layers, 1, -1 do
        backward(layers[i], layers[i - 1].outputs, layers[i - 1].errors)
    end
    return miss * miss
end

for _ = 1, workload.rounds(80) do
    local loss = 0.0
    for _ = 1, 300 do
        loss = loss + train_on(uniform(), uniform())
    end
    workload.add(math.floor(loss * 1e6))
end
workload.finish()
