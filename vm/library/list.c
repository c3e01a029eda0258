/* The ways to a list's items that may go through metamethods. */
#include "vm/library/list.h"

#include "vm/runtime/access.h"
#include "vm/runtime/coroutine.h"
#include "vm/runtime/operators.h"

static bool has_metamethod(const Vm *vm, Value value, Metamethod metamethod) {
    return value_metamethod(vm, value, metamethod) != VALUE_NIL;
}

void list_check_metamethods(Vm *vm, const Value *arguments, int count, int position, ListUse uses) {
    Value list = argument_at(arguments, count, position);
    if (position > count || (uses & LIST_READ && !has_metamethod(vm, list, META_INDEX)) ||
        (uses & LIST_WRITE && !has_metamethod(vm, list, META_NEWINDEX)) ||
        (uses & LIST_MEASURE && !has_metamethod(vm, list, META_LEN)))
        argument_type_error(vm, arguments, count, position, "table");
}

Value list_get_slow(Vm *vm, Value list, int64_t index) {
    coroutine_forbid_yield(vm, 1);
    Value item = access_get(vm, list, value_from_integer(vm, index));
    coroutine_forbid_yield(vm, -1);
    return item;
}

void list_set(Vm *vm, Value list, int64_t index, Value item) {
    if (value_is(list, KIND_TABLE) &&
        (!value_as_table(list)->metatable || !has_metamethod(vm, list, META_NEWINDEX))) {
        table_set_integer(vm, value_as_table(list), index, item);
        return;
    }
    coroutine_forbid_yield(vm, 1);
    access_set(vm, list, value_from_integer(vm, index), item);
    coroutine_forbid_yield(vm, -1);
}

int64_t list_length_slow(Vm *vm, Value list) {
    coroutine_forbid_yield(vm, 1);
    Value result = operator_length(vm, list);
    coroutine_forbid_yield(vm, -1);
    int64_t length;
    if (!value_to_integer(result, &length))
        vm_error(vm, "object length is not an integer");
    return length;
}

Value *list_span(Value list, int64_t first, int64_t last) {
    if (!value_is(list, KIND_TABLE))
        return NULL;
    const Table *table = value_as_table(list);
    if (first < 1 || last < first || last > table->array->capacity)
        return NULL;
    Value *items = table->array->items;
    /* Only absent items lead to __index and __newindex. */
    if (table->metatable)
        for (int64_t i = first; i <= last; i++)
            if (items[i - 1] == VALUE_NIL)
                return NULL;
    return items + first - 1;
}
