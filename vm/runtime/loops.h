/* The meaning of the two `for` statements, and the layout of their slots. */
#ifndef TVM_VM_RUNTIME_LOOPS_H
#define TVM_VM_RUNTIME_LOOPS_H

#include "vm/vm.h"

enum { FOR_INDEX, FOR_LIMIT, FOR_STEP, FOR_VARIABLE, FOR_SLOTS };

/* These take what operator_for_prepare leaves. for_advance gives the next index, or nil. */
ALWAYS_INLINE bool for_runs(Value index, Value limit, Value step) {
    if (LIKELY(value_is_small(index & limit & step)))
        return step > VALUE_SMALL_ZERO ? index <= limit : index >= limit;
    if (value_is_float(step))
        return value_as_float(step) > 0 ? !(value_as_float(limit) < value_as_float(index))
                                        : !(value_as_float(index) < value_as_float(limit));
    return value_as_integer(step) > 0 ? value_as_integer(index) <= value_as_integer(limit)
                                      : value_as_integer(index) >= value_as_integer(limit);
}

Value for_advance(Vm *vm, Value index, Value limit, Value step);

enum {
    ITERATE_FUNCTION,
    ITERATE_STATE,
    ITERATE_CONTROL,
    ITERATE_CLOSING,
    ITERATE_POSITION,
    ITERATE_VARIABLES,
};

/* The position slot holds a table_iterate position when the loop runs `next` over a table; or else:
 */
#define ITERATE_BY_CALL VALUE_NIL
#define ITERATE_BY_INDEX VALUE_TRUE /* ipairs over a table, from a small integer */

Value iterate_start(Value function, Value state, Value control);

/* Writes the next key and value, or two nils, and returns the new position. */
Value iterate_next(Vm *vm, Table *table, Value position, Value pair[2]);

#endif
