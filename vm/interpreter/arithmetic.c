/* Handlers for the operators that yield a value. */
#include "vm/interpreter/record.h"
#include "vm/runtime/number.h"
#include "vm/runtime/operators.h"

#include <math.h>

OUT_OF_LINE Value arithmetic_in_general(Vm *vm, Value *base, Step *step, Value x, Value y,
                                        Metamethod operation) {
    stand_at(vm, base, step);
    return store_result(vm, base, step, operator_arithmetic(vm, x, y, operation));
}

OUT_OF_LINE Value store_big(Vm *vm, Value *base, Step *step, int64_t result) {
    return store_result(vm, base, step, value_from_big(vm, result));
}

ALWAYS_INLINE Value store_integer(Vm *vm, Value *base, Step *step, int64_t result) {
    Value small = value_from_small(result);
    if (UNLIKELY(!value_is_small(small)))
        return store_big(vm, base, step, result);
    return store_result(vm, base, step, small);
}

ALWAYS_INLINE int64_t integer_arithmetic(Metamethod operation, int64_t x, int64_t y) {
    switch (operation) {
    case META_ADD: return x + y;
    case META_SUB: return x - y;
    case META_MUL: return x * y;
    case META_IDIV: return integer_floor_divide(x, y);
    case META_MOD: return integer_modulo(x, y);
    case META_BAND: return x & y;
    case META_BOR: return x | y;
    case META_BXOR: return x ^ y;
    case META_SHL: return integer_shift_left(x, y);
    case META_SHR: return integer_shift_right(x, y);
    case META_UNM: return -x;
    default: return ~x;
    }
}

ALWAYS_INLINE double float_arithmetic(Metamethod operation, double x, double y) {
    switch (operation) {
    case META_ADD: return x + y;
    case META_SUB: return x - y;
    case META_MUL: return x * y;
    case META_DIV: return x / y;
    case META_IDIV: return floor(x / y);
    case META_MOD: return float_modulo(x, y);
    case META_POW: return float_power(x, y);
    default: return -x;
    }
}

ALWAYS_INLINE bool yields_integers(Metamethod operation) {
    return operation != META_DIV && operation != META_POW;
}

ALWAYS_INLINE bool takes_floats(Metamethod operation) {
    return operation <= META_POW || operation == META_UNM;
}

ALWAYS_INLINE bool divides_by_zero(Metamethod operation, int64_t divisor) {
    return (operation == META_IDIV || operation == META_MOD) && UNLIKELY(divisor == 0);
}

ALWAYS_INLINE double unboxed_number(Value value) {
    return value_is_small(value) ? (double)value_as_small(value) : value_as_float(value);
}

ALWAYS_INLINE Value arithmetic(Vm *vm, Value *base, Step *step, Recording recording,
                               Metamethod operation, Value x, Value y) {
    if (yields_integers(operation) && LIKELY(value_is_small(x & y))) {
        if (!try_record_usual(vm, step, recording, TWO_INTEGERS))
            return record_and_redo(vm, base, step);
        if (divides_by_zero(operation, value_as_small(y)))
            return arithmetic_in_general(vm, base, step, x, y, operation);
        return store_integer(vm, base, step,
                             integer_arithmetic(operation, value_as_small(x), value_as_small(y)));
    }
    if (recording == RECORD_SETTLED && yields_integers(operation))
        return record_and_redo(vm, base, step);
    /* Tier 1 has to tell floats from integers anyway, and need not do so twice. */
    if (records_observations(recording) && takes_floats(operation) && value_is_float(x) &&
        value_is_float(y) && try_record(vm, step, recording, TWO_FLOATS)) {
        double result = float_arithmetic(operation, value_as_float(x), value_as_float(y));
        return store_result(vm, base, step, value_from_float(result));
    }
    if (!try_record(vm, step, recording, sight_values(x, y)))
        return record_and_redo(vm, base, step);
    if (takes_floats(operation) && LIKELY(x >= VALUE_FLOAT_OFFSET && y >= VALUE_FLOAT_OFFSET)) {
        double result = float_arithmetic(operation, unboxed_number(x), unboxed_number(y));
        return store_result(vm, base, step, value_from_float(result));
    }
    if (yields_integers(operation) && value_is_integer(x) && value_is_integer(y) &&
        !divides_by_zero(operation, value_as_integer(y)))
        return store_integer(
            vm, base, step,
            integer_arithmetic(operation, value_as_integer(x), value_as_integer(y)));
    return arithmetic_in_general(vm, base, step, x, y, operation);
}

#define BINARY_HANDLERS(name, operation)                                                           \
    HANDLER(name) {                                                                                \
        return arithmetic(vm, base, step, recording, operation, base[step->b], base[step->c]);     \
    }                                                                                              \
    HANDLER(name##_constant) {                                                                     \
        return arithmetic(vm, base, step, recording, operation, base[step->b], step->constant);    \
    }                                                                                              \
    HANDLER(constant_##name) {                                                                     \
        return arithmetic(vm, base, step, recording, operation, step->constant, base[step->c]);    \
    }

BINARY_HANDLERS(add, META_ADD)
BINARY_HANDLERS(sub, META_SUB)
BINARY_HANDLERS(mul, META_MUL)
BINARY_HANDLERS(div, META_DIV)
BINARY_HANDLERS(idiv, META_IDIV)
BINARY_HANDLERS(mod, META_MOD)
BINARY_HANDLERS(pow, META_POW)
BINARY_HANDLERS(band, META_BAND)
BINARY_HANDLERS(bor, META_BOR)
BINARY_HANDLERS(bxor, META_BXOR)
BINARY_HANDLERS(shl, META_SHL)
BINARY_HANDLERS(shr, META_SHR)

HANDLER(negate) {
    return arithmetic(vm, base, step, recording, META_UNM, base[step->b], base[step->b]);
}

HANDLER(bnot) {
    return arithmetic(vm, base, step, recording, META_BNOT, base[step->b], base[step->b]);
}

HANDLER(logical_not) {
    return store_result(vm, base, step, value_from_boolean(!value_is_truthy(base[step->b])));
}

/* `c` values from slot `b`. */
HANDLER(concat) {
    if (!try_record(vm, step, recording, sight_concatenation(base + step->b, step->c)))
        return record_and_redo(vm, base, step);
    stand_at(vm, base, step);
    return store_result(vm, base, step, operator_concat(vm, base + step->b, step->c));
}
