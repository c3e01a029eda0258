#include "vm/runtime/loops.h"

Value for_advance(Vm *vm, Value index, Value limit, Value step) {
    if (value_is_float(step)) {
        double next = value_as_float(index) + value_as_float(step);
        bool goes_on = value_as_float(step) > 0 ? next <= value_as_float(limit)
                                                : next >= value_as_float(limit);
        return goes_on ? value_from_float(next) : VALUE_NIL;
    }
    /* Distances without sign cannot overflow, as the next index could. */
    uint64_t increment = (uint64_t)value_as_integer(step);
    uint64_t distance = (uint64_t)value_as_integer(limit) - (uint64_t)value_as_integer(index);
    if (value_as_integer(step) > 0 ? distance < increment : -distance < -increment)
        return VALUE_NIL;
    return value_from_integer(vm, value_as_integer(index) + value_as_integer(step));
}

Value iterate_start(Value function, Value state, Value control) {
    if (!value_is(function, KIND_NATIVE) || !value_is(state, KIND_TABLE))
        return ITERATE_BY_CALL;
    Builtin builtin = value_as_native(function)->builtin;
    if (builtin == BUILTIN_IPAIRS_STEP && control == VALUE_SMALL_ZERO)
        return ITERATE_BY_INDEX;
    return builtin == BUILTIN_NEXT && control == VALUE_NIL ? VALUE_SMALL_ZERO : ITERATE_BY_CALL;
}

Value iterate_next(Vm *vm, Table *table, Value position, Value pair[2]) {
    int64_t next = table_iterate(vm, table, value_as_small(position), pair);
    if (next == 0)
        pair[0] = pair[1] = VALUE_NIL;
    return value_from_small(next);
}
