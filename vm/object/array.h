/* The array part of a table: its border, and when it grows and shrinks.
 *
 * A key within the array's capacity is never live in the dictionary. The capacity changes only when
 * a key is added, so a traversal may clear and overwrite as it likes. */
#ifndef TVM_VM_OBJECT_ARRAY_H
#define TVM_VM_OBJECT_ARRAY_H

#include "vm/gc/collector.h"

ALWAYS_INLINE bool array_holds(const Array *array, int64_t key) {
    return (uint64_t)key - 1 < array->capacity;
}

/* All its items are nil. */
Array *array_new(Vm *vm, size_t capacity);

/* A store, not of nil, that may move the border by more than one. */
void array_set_at_border(Vm *vm, Table *table, size_t key, Value value);

/* Stores at a key that the array holds, and keeps the border. */
ALWAYS_INLINE void array_set(Vm *vm, Table *table, size_t key, Value value) {
    Array *array = table->array;
    size_t length = array->length;
    if (value == VALUE_NIL) {
        array->items[key - 1] = VALUE_NIL;
        if (key == length)
            table_restore_border(table);
        return;
    }
    if (key > length) {
        if (key == array->capacity || (key == length + 1 && array->items[key] != VALUE_NIL)) {
            array_set_at_border(vm, table, key, value);
            return;
        }
        array->length += key == length + 1;
    }
    array->items[key - 1] = value;
    gc_barrier(vm, &table->header, value);
}

/* No key that is further than this beyond an array makes it grow. */
enum { ARRAY_REACH = 16 };

ALWAYS_INLINE bool array_is_within_reach(const Array *array, int64_t key) {
    return (uint64_t)key - 1 < (uint64_t)array->capacity + ARRAY_REACH;
}

/* `key` is beyond the array, within its reach, and about to be added. Returns whether the array has
 * grown to hold it. If not, the key belongs in the dictionary, to which a mostly empty array may
 * have moved. */
bool array_grow_for(Vm *vm, Table *table, int64_t key);

/* Grows the array as far as it would be more than half full with the dictionary's keys and with
 * `pending`, a key that is about to be added, or 0. */
void array_absorb_dense_keys(Vm *vm, Table *table, int64_t pending);

#endif
