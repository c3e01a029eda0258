/* Stores to short-string keys: shape transitions, the conversion to a dictionary, and what a store
 * means for those who watch the table or use it as a metatable. */
#include "vm/object/fields.h"

#include "vm/object/class.h"
#include "vm/object/dictionary.h"
#include "vm/object/watch.h"

void table_make_dictionary(Vm *vm, Table *table) {
    const Shape *shape = vm->shapes[table->header.shape];
    Dictionary *dictionary = dictionary_new(vm, shape->field_count);
    for (unsigned slot = 0; slot < shape->field_count; slot++)
        dictionary_append(dictionary, key_of_field(shape->keys[slot]),
                          *table_slot(table, shape, slot));
    dictionary->metamethods = shape->metamethods;
    if (table->header.flags & TABLE_IS_METATABLE)
        dictionary->lent_class = class_lent_by(vm, table);
    table->dictionary = dictionary;
    table->header.shape = SHAPE_DICTIONARY;
    table_storage_replaced(vm, table);
}

static void grow_fields(Vm *vm, Table *table, unsigned used) {
    size_t bytes = sizeof(Fields) + fields_capacity(used + 1) * sizeof(Value);
    Fields *fields = gc_allocate(vm, KIND_FIELDS, bytes);
    for (unsigned slot = 0; slot < used; slot++)
        fields->slots[slot] = table->fields->slots[slot];
    table->fields = fields;
    table_storage_replaced(vm, table);
}

static void add_entry(Vm *vm, Table *table, String *key, Value value) {
    dictionary_insert(vm, table, key_of_field(key), value);
    table->dictionary->metamethods |= metamethod_bit(vm, key);
}

void field_add(Vm *vm, Table *table, String *key, Value value, KeyOrigin origin) {
    const Shape *shape = vm->shapes[table->header.shape];
    const Shape *extended = shape_add(vm, shape, key, origin);
    if (UNLIKELY(!extended)) {
        table_make_dictionary(vm, table);
        add_entry(vm, table, key, value);
        return;
    }
    if (shape->field_count >= shape->inline_capacity) {
        unsigned used = shape->field_count - shape->inline_capacity;
        if (used == fields_capacity(used))
            grow_fields(vm, table, used);
    }
    *table_slot(table, shape, shape->field_count) = value;
    table->header.shape = extended->id;
    gc_barrier(vm, &table->header, value);
}

static void set_in_shape(Vm *vm, Table *table, String *key, Value value, KeyOrigin origin) {
    const Shape *shape = vm->shapes[table->header.shape];
    int slot = shape_slot(shape, key);
    if (slot >= 0) {
        *table_slot(table, shape, (unsigned)slot) = value;
        gc_barrier(vm, &table->header, value);
    } else if (value != VALUE_NIL) {
        field_add(vm, table, key, value, origin);
    }
}

/* The level at which a change of `key` has to be reported. `entry` is its entry, or NULL. */
static Watch watch_on(const Table *table, const Entry *entry, const String *key) {
    Watch watch = entry ? (Watch)entry->watch : WATCH_NONE;
    bool absent = !entry || entry->value == VALUE_NIL;
    if (absent && (key->header.flags & STRING_ASSUMED_ABSENT) && watch != WATCH_VOLATILE)
        return table_watch(table) > watch ? table_watch(table) : watch;
    return watch;
}

/* Returns the level at which the caller has to call watch_broken. */
ALWAYS_INLINE Watch set_in_dictionary(Vm *vm, Table *table, String *key, Value value) {
    Entry *entry = dictionary_find_field(table->dictionary, key);
    if (value == (entry ? entry->value : VALUE_NIL))
        return WATCH_NONE;
    if (!entry) {
        add_entry(vm, table, key, value);
        return watch_on(table, NULL, key);
    }
    Watch watch = watch_on(table, entry, key);
    if (entry->watch != WATCH_NONE)
        entry->watch = WATCH_VOLATILE;
    dictionary_overwrite(vm, table, entry, value);
    return watch;
}

static bool is_metamethod_in_use(const Table *table, const String *key) {
    return (key->header.flags & STRING_METAMETHOD) && (table->header.flags & TABLE_IS_METATABLE);
}

/* Whether a class can still be told what the __index of this dictionary is. */
static bool index_is_watchable(Table *metatable, const String *key) {
    const Entry *entry = dictionary_find_field(metatable->dictionary, key);
    return metatable->dictionary->metatable_class != CLASS_NONE &&
           (!entry || entry->watch == WATCH_NONE);
}

static void set_metamethod(Vm *vm, Table *metatable, String *key, Value value, KeyOrigin origin) {
    if (field_get(vm, metatable, key) == value)
        return;
    ClassId lent = class_lent_by(vm, metatable);
    Watch watch = WATCH_NONE;
    if (table_is_dictionary(metatable)) {
        if (key == vm->metamethod_names[META_INDEX] && value_is(value, KIND_TABLE) &&
            index_is_watchable(metatable, key))
            class_prepare_chain(vm, value_as_table(value));
        watch = set_in_dictionary(vm, metatable, key, value);
    } else {
        set_in_shape(vm, metatable, key, value, origin);
    }
    if (table_is_dictionary(metatable))
        metatable->dictionary->lent_class = CLASS_NONE;
    Watch retired = class_retire(vm, lent);
    watch_broken(vm, retired > watch ? retired : watch);
}

void field_set(Vm *vm, Table *table, String *key, Value value, KeyOrigin origin) {
    if (UNLIKELY(is_metamethod_in_use(table, key))) {
        set_metamethod(vm, table, key, value, origin);
    } else if (table_is_dictionary(table)) {
        Watch watch = set_in_dictionary(vm, table, key, value);
        if (UNLIKELY(watch >= WATCH_BY_CACHE))
            watch_broken(vm, watch);
    } else {
        set_in_shape(vm, table, key, value, origin);
    }
}

bool field_store_has_consequences(const Vm *vm, Table *table, const String *key, Value value) {
    if (is_metamethod_in_use(table, key))
        return field_get(vm, table, key) != value;
    if (table_watch(table) != WATCH_BY_CODE)
        return false;
    const Entry *entry = dictionary_find_field(table->dictionary, key);
    if (value == (entry ? entry->value : VALUE_NIL))
        return false;
    return watch_on(table, entry, key) == WATCH_BY_CODE ||
           (!entry && dictionary_is_full(table->dictionary));
}
