/* Raw access to short-string keys, whether a table is shaped or a dictionary. These are the inline
 * forms that tables, classes and indexing build on. */
#ifndef TVM_VM_OBJECT_FIELDS_H
#define TVM_VM_OBJECT_FIELDS_H

#include "vm/vm.h"

ALWAYS_INLINE bool value_is_short_string(Value value) {
    return value_is(value, KIND_STRING) && string_is_short(value_as_string(value));
}

/* What `key` adds to a set of metamethods: one bit, or none. */
static inline uint32_t metamethod_bit(const Vm *vm, const String *key) {
    if (UNLIKELY(key->header.flags & STRING_METAMETHOD))
        for (unsigned metamethod = 0; metamethod < META_COUNT; metamethod++)
            if (vm->metamethod_names[metamethod] == key)
                return 1U << metamethod;
    return 0;
}

ALWAYS_INLINE Value field_get(const Vm *vm, Table *table, const String *key) {
    if (table_is_dictionary(table)) {
        const Entry *entry = dictionary_find_field(table->dictionary, key);
        return entry ? entry->value : VALUE_NIL;
    }
    const Shape *shape = vm->shapes[table->header.shape];
    int slot = shape_slot(shape, key);
    return slot < 0 ? VALUE_NIL : *table_slot(table, shape, (unsigned)slot);
}

/* Bit m is clear if the table surely lacks Metamethod m. */
ALWAYS_INLINE uint32_t table_metamethods(const Vm *vm, const Table *table) {
    return table_is_dictionary(table) ? table->dictionary->metamethods
                                      : vm->shapes[table->header.shape]->metamethods;
}

/* False only if the table's metatable lacks the key. */
ALWAYS_INLINE bool table_may_have_metamethod(const Vm *vm, const Table *table,
                                             Metamethod metamethod) {
    return table->metatable && table_metamethods(vm, table->metatable) >> metamethod & 1;
}

/* The metamethod, or nil, also if `metatable` is NULL. */
ALWAYS_INLINE Value field_get_metamethod(const Vm *vm, Table *metatable, Metamethod metamethod) {
    if (!metatable || !(table_metamethods(vm, metatable) >> metamethod & 1))
        return VALUE_NIL;
    return field_get(vm, metatable, vm->metamethod_names[metamethod]);
}

/* A raw store with all its consequences. */
void field_set(Vm *vm, Table *table, String *key, Value value, KeyOrigin origin);

/* Adds a key that a shaped table lacks and that is no metamethod. `value` is not nil. */
void field_add(Vm *vm, Table *table, String *key, Value value, KeyOrigin origin);

/* Whether the store might break an assumption of compiled code, or convert another table. */
bool field_store_has_consequences(const Vm *vm, Table *table, const String *key, Value value);

/* Converts a shaped table. Its fields keep their order, the nil ones too. */
void table_make_dictionary(Vm *vm, Table *table);

#endif
