/* Handlers for comparisons and forward branches. A comparison that is fused with its branch jumps
 * when its result equals `detail`. */
#include "vm/interpreter/record.h"
#include "vm/runtime/operators.h"

static bool compare_in_general(Vm *vm, Opcode opcode, Value x, Value y) {
    switch (opcode) {
    case OP_EQUAL: return operator_equal(vm, x, y);
    case OP_NOT_EQUAL: return !operator_equal(vm, x, y);
    case OP_LESS: return operator_less(vm, x, y);
    case OP_LESS_EQUAL: return operator_less_equal(vm, x, y);
    case OP_GREATER: return operator_less(vm, y, x);
    default: return operator_less_equal(vm, y, x);
    }
}

/* A comparison whose value is needed; `detail` is its opcode. */
HANDLER(compare) {
    Value x = base[step->b];
    Value y = base[step->c];
    if (!try_record(vm, step, recording, value_is_small(x & y) ? TWO_INTEGERS : sight_values(x, y)))
        return record_and_redo(vm, base, step);
    stand_at(vm, base, step);
    return store_result(vm, base, step,
                        value_from_boolean(compare_in_general(vm, step->detail, x, y)));
}

OUT_OF_LINE Value branch_in_general(Vm *vm, Value *base, Step *step, Value x, Value y,
                                    Opcode opcode) {
    stand_at(vm, base, step);
    bool jumped = compare_in_general(vm, opcode, x, y) == step->detail;
    return branch(vm, base, step, step_recording(step), 1, jumped);
}

#define ORDERED(opcode, x, y)                                                                      \
    ((opcode) == OP_LESS         ? (x) < (y)                                                       \
     : (opcode) == OP_LESS_EQUAL ? (x) <= (y)                                                      \
     : (opcode) == OP_GREATER    ? (x) > (y)                                                       \
                                 : (x) >= (y))

ALWAYS_INLINE Value branch_on_order(Vm *vm, Value *base, Step *step, Recording recording,
                                    Opcode opcode, Value x, Value y) {
    if (LIKELY(value_is_small(x & y))) {
        if (!try_record_usual(vm, step, recording, TWO_INTEGERS))
            return record_and_redo(vm, base, step);
        return branch(vm, base, step, recording, 1, ORDERED(opcode, x, y) == step->detail);
    }
    if (recording == RECORD_SETTLED)
        return record_and_redo(vm, base, step);
    if (records_observations(recording) && value_is_float(x) && value_is_float(y) &&
        try_record(vm, step, recording, TWO_FLOATS))
        return branch(vm, base, step, recording, 1,
                      ORDERED(opcode, value_as_float(x), value_as_float(y)) == step->detail);
    if (!try_record(vm, step, recording, sight_values(x, y)))
        return record_and_redo(vm, base, step);
    if (x < VALUE_FLOAT_OFFSET || y < VALUE_FLOAT_OFFSET)
        return branch_in_general(vm, base, step, x, y, opcode);
    /* A small integer converts exactly. */
    double left = value_is_small(x) ? (double)value_as_small(x) : value_as_float(x);
    double right = value_is_small(y) ? (double)value_as_small(y) : value_as_float(y);
    return branch(vm, base, step, recording, 1, ORDERED(opcode, left, right) == step->detail);
}

#define ORDER_HANDLERS(name, opcode)                                                               \
    HANDLER(name) {                                                                                \
        return branch_on_order(vm, base, step, recording, opcode, base[step->b], base[step->c]);   \
    }                                                                                              \
    HANDLER(name##_constant) {                                                                     \
        return branch_on_order(vm, base, step, recording, opcode, base[step->b], step->constant);  \
    }

ORDER_HANDLERS(if_less, OP_LESS)
ORDER_HANDLERS(if_less_equal, OP_LESS_EQUAL)
ORDER_HANDLERS(if_greater, OP_GREATER)
ORDER_HANDLERS(if_greater_equal, OP_GREATER_EQUAL)

/* Whether `value` can equal only what has the same bits, among values that are no floats. */
ALWAYS_INLINE bool equals_by_identity(Value value) {
    if (!value_is_object(value))
        return true;
    const Object *object = value_as_object(value);
    if (object->kind == KIND_STRING)
        return string_is_short((const String *)object);
    return object->kind == KIND_TABLE && !((const Table *)object)->metatable;
}

HANDLER(if_equal) {
    Value x = base[step->b];
    Value y = base[step->c];
    if (!try_record(vm, step, recording, sight_values(x, y)))
        return record_and_redo(vm, base, step);
    if (value_is_float(x) || value_is_float(y) ||
        (x != y && !(equals_by_identity(x) && equals_by_identity(y))))
        return branch_in_general(vm, base, step, x, y, OP_EQUAL);
    return branch(vm, base, step, recording, 1, (x == y) == step->detail);
}

/* The constant is nil, a boolean, a small integer or a short string. */
HANDLER(if_equal_constant) {
    Value x = base[step->b];
    Value y = step->constant;
    if (!try_record_part(vm, step, recording, sight_with_constant(x, y), (KindSet)~0))
        return record_and_redo(vm, base, step);
    if (UNLIKELY(value_is_float(x)))
        return branch_in_general(vm, base, step, x, y, OP_EQUAL);
    return branch(vm, base, step, recording, 1, (x == y) == step->detail);
}

HANDLER(if_true) {
    return branch(vm, base, step, recording, 0, value_is_truthy(base[step->b]));
}

HANDLER(if_false) {
    return branch(vm, base, step, recording, 0, !value_is_truthy(base[step->b]));
}

HANDLER(jump) {
    return run(vm, base, step_target(step));
}

/* Only under coverage. `constant` is the address of one of the audit's counters. */
HANDLER(count) {
    ++*(uint64_t *)step->constant;
    return run_next(vm, base, step);
}
