/* Lists as the table library sees them: any value with the right metamethods, and most often a
 * plain table. A metamethod that these functions call may collect, but may not yield. */
#ifndef TVM_VM_LIBRARY_LIST_H
#define TVM_VM_LIBRARY_LIST_H

#include "vm/library/arguments.h"
#include "vm/object/class.h"

/* What a function does with a list. */
typedef enum ListUse { LIST_READ = 1, LIST_WRITE = 2, LIST_MEASURE = 4, LIST_ALL = 7 } ListUse;

void list_check_metamethods(Vm *vm, const Value *arguments, int count, int position, ListUse uses);
Value list_get_slow(Vm *vm, Value list, int64_t index);
int64_t list_length_slow(Vm *vm, Value list);
void list_set(Vm *vm, Value list, int64_t index, Value item);

ALWAYS_INLINE Value argument_list(Vm *vm, const Value *arguments, int count, int position,
                                  ListUse uses) {
    if (UNLIKELY(!value_is(argument_at(arguments, count, position), KIND_TABLE)))
        list_check_metamethods(vm, arguments, count, position, uses);
    return arguments[position - 1];
}

ALWAYS_INLINE Value list_get(Vm *vm, Value list, int64_t index) {
    if (LIKELY(value_is(list, KIND_TABLE))) {
        const Table *table = value_as_table(list);
        Value item = table_get_integer(vm, table, index);
        if (LIKELY(item != VALUE_NIL) || !table->metatable)
            return item;
    }
    return list_get_slow(vm, list, index);
}

ALWAYS_INLINE int64_t list_length(Vm *vm, Value list) {
    return LIKELY(value_is(list, KIND_TABLE) && !value_as_table(list)->metatable)
               ? table_length(value_as_table(list))
               : list_length_slow(vm, list);
}

/* Items `first` to `last`, at least one, if they are all in a table's array and reading or
 * overwriting them involves no metamethod; else NULL. */
Value *list_span(Value list, int64_t first, int64_t last);

#endif
