/* Making tables, sending each key to the part of a table that holds it, and traversal. */
#include "vm/object/table.h"

#include "vm/object/array.h"
#include "vm/object/dictionary.h"
#include "vm/object/fields.h"
#include "vm/runtime/constructor.h"
#include "vm/runtime/error.h"
#include "vm/runtime/number.h"

/* `{}` often goes on to be a small record, and two slots cost only one more granule. */
enum { BLANK_TABLE_FIELDS = 2 };

unsigned table_initial_fields(size_t items, unsigned fields) {
    return fields == 0 && items == 0 ? BLANK_TABLE_FIELDS : fields;
}

Table *table_new(Vm *vm, size_t items, unsigned fields) {
    Table *table = constructor_allocate(vm, shape_root(vm, table_initial_fields(items, fields)));
    if (items > 0)
        table->array = array_new(vm, items + items % 2);
    return table;
}

Table *table_new_dictionary(Vm *vm) {
    Table *table = constructor_allocate(vm, shape_root(vm, 0));
    table_make_dictionary(vm, table);
    return table;
}

/* Whether the key is an integer, or a float that stands for one. */
ALWAYS_INLINE bool key_to_integer(Value key, int64_t *integer) {
    if (value_is_integer(key)) {
        *integer = value_as_integer(key);
        return true;
    }
    return value_is_float(key) && float_to_integer(value_as_float(key), integer);
}

ALWAYS_INLINE Entry *find_entry(const Table *table, Key key) {
    return table_is_dictionary(table) ? dictionary_find(table->dictionary, key) : NULL;
}

Value table_get_field(const Vm *vm, Table *table, const String *key) {
    return field_get(vm, table, key);
}

Value table_get_outside_array(const Vm *vm, const Table *table, int64_t key) {
    const Entry *entry = find_entry(table, key_of_integer(vm, key));
    return entry ? entry->value : VALUE_NIL;
}

Value table_get(const Vm *vm, Table *table, Value key) {
    int64_t integer;
    if (value_is_short_string(key))
        return field_get(vm, table, value_as_string(key));
    if (key_to_integer(key, &integer))
        return table_get_integer(vm, table, integer);
    if (!table_is_dictionary(table))
        return VALUE_NIL;
    const Entry *entry = dictionary_find(table->dictionary, key_of_other(vm, key));
    return entry ? entry->value : VALUE_NIL;
}

/* For a key that neither the array nor a shape can hold. `entry` is the key's, or NULL. */
ALWAYS_INLINE void set_entry(Vm *vm, Table *table, Entry *entry, Key key, Value value) {
    if (entry) {
        dictionary_overwrite(vm, table, entry, value);
    } else if (value != VALUE_NIL) {
        if (!table_is_dictionary(table))
            table_make_dictionary(vm, table);
        dictionary_insert(vm, table, key, value);
    }
}

static __attribute__((noinline)) void set_outside_array(Vm *vm, Table *table, int64_t integer,
                                                        Value value) {
    Key key = key_of_integer(vm, integer);
    Entry *entry = find_entry(table, key);
    if (value != VALUE_NIL && (!entry || entry->value == VALUE_NIL) &&
        array_is_within_reach(table->array, integer)) {
        const Array *array = table->array;
        if (array_grow_for(vm, table, integer)) {
            array_set(vm, table, (size_t)integer, value);
            return;
        }
        if (UNLIKELY(table->array != array))
            entry = find_entry(table, key);
    }
    set_entry(vm, table, entry, key, value);
}

void table_set_integer(Vm *vm, Table *table, int64_t key, Value value) {
    if (array_holds(table->array, key))
        array_set(vm, table, (size_t)key, value);
    else
        set_outside_array(vm, table, key, value);
}

void table_set_field(Vm *vm, Table *table, String *key, Value value) {
    field_set(vm, table, key, value, KEY_FROM_SOURCE);
}

void table_set(Vm *vm, Table *table, Value key, Value value) {
    int64_t integer;
    if (key_to_integer(key, &integer)) {
        table_set_integer(vm, table, integer, value);
    } else if (value_is_short_string(key)) {
        field_set(vm, table, value_as_string(key), value, KEY_COMPUTED);
    } else if (UNLIKELY(!value_can_be_key(key))) {
        vm_operation_error(vm, "table index is %s", key == VALUE_NIL ? "nil" : "NaN");
    } else {
        Key other = key_of_other(vm, key);
        set_entry(vm, table, find_entry(table, other), other, value);
    }
}

/* table_iterate over the keys that are not in the array, with positions of their own. */
ALWAYS_INLINE int64_t iterate_others(const Vm *vm, Table *table, uint64_t index, Value pair[2]) {
    if (table_is_dictionary(table)) {
        const Entry *entry = dictionary_next(table->dictionary, index);
        if (!entry)
            return 0;
        pair[0] = entry->key;
        pair[1] = entry->value;
        return entry - table->dictionary->entries + 1;
    }
    const Shape *shape = vm->shapes[table->header.shape];
    for (; index < shape->field_count; index++) {
        Value value = *table_slot(table, shape, (unsigned)index);
        if (value != VALUE_NIL) {
            pair[0] = value_from_object(shape->keys[index]);
            pair[1] = value;
            return (int64_t)index + 1;
        }
    }
    return 0;
}

int64_t table_iterate(const Vm *vm, Table *table, int64_t position, Value pair[2]) {
    const Array *array = table->array;
    uint64_t index = (uint64_t)position;
    for (; index < array->capacity; index++) {
        if (array->items[index] != VALUE_NIL) {
            pair[0] = value_from_small((int64_t)index + 1);
            pair[1] = array->items[index];
            return (int64_t)index + 1;
        }
    }
    int64_t next = iterate_others(vm, table, index - array->capacity, pair);
    return next == 0 ? 0 : next + array->capacity;
}

int64_t table_position_after(const Vm *vm, Table *table, Value key) {
    if (key == VALUE_NIL)
        return 0;
    int64_t integer = 0, first = (int64_t)table->array->capacity + 1;
    bool is_integer = key_to_integer(key, &integer);
    if (is_integer && array_holds(table->array, integer))
        return integer;
    if (table_is_dictionary(table)) {
        const Entry *entry = dictionary_find_visited(
            table->dictionary, is_integer ? key_of_integer(vm, integer) : key_of_other(vm, key));
        return entry ? first + (entry - table->dictionary->entries) : -1;
    }
    if (!value_is_short_string(key))
        return -1;
    int slot = shape_slot(vm->shapes[table->header.shape], value_as_string(key));
    return slot < 0 ? -1 : first + slot;
}
