/* Indexing. Each operation is written as a shortcut that stops short of running Lua code, and a
 * full form that takes over where the shortcut gives up. */
#include "vm/runtime/access.h"

#include "vm/object/array.h"
#include "vm/object/class.h"
#include "vm/object/dictionary.h"
#include "vm/object/fields.h"
#include "vm/object/watch.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"

/* As in lua5.4, a longer chain of __index or __newindex is taken for a loop. */
enum { CHAIN_LIMIT = 2000 };

#define NO_INLINE static __attribute__((noinline))

void lookup_cache_clear(Vm *vm) {
    memset(vm->lookups, 0, sizeof vm->lookups);
}

ALWAYS_INLINE Value raw_get(const Vm *vm, Table *table, Value key) {
    if (value_is_small(key)) {
        int64_t integer = value_as_small(key);
        if (array_holds(table->array, integer))
            return table->array->items[integer - 1];
        if (!table_is_dictionary(table))
            return VALUE_NIL;
        const Entry *entry =
            dictionary_find_identical(table->dictionary, key, key_hash_bits(vm, key));
        return entry ? entry->value : VALUE_NIL;
    }
    return value_is_short_string(key) ? field_get(vm, table, value_as_string(key))
                                      : table_get(vm, table, key);
}

ALWAYS_INLINE Value handler_of(const Vm *vm, Value object, Metamethod metamethod) {
    Table *metatable = LIKELY(value_is(object, KIND_TABLE)) ? value_as_table(object)->metatable
                                                            : value_metatable(vm, object);
    return field_get_metamethod(vm, metatable, metamethod);
}

typedef enum Reach { REACH_SHORTCUT, REACH_FULL } Reach;

/* Follows __index from `object`, which is no table or lacks the key. */
ALWAYS_INLINE Value follow_index(Vm *vm, Value object, Value key, Reach reach) {
    for (int step = 0; step < CHAIN_LIMIT; step++) {
        Value handler = handler_of(vm, object, META_INDEX);
        if (LIKELY(value_is(handler, KIND_TABLE))) {
            Value value = raw_get(vm, value_as_table(handler), key);
            if (value != VALUE_NIL)
                return value;
        } else if (handler == VALUE_NIL && value_is(object, KIND_TABLE)) {
            return VALUE_NIL;
        } else if (reach == REACH_SHORTCUT) {
            return VALUE_UNKNOWN;
        } else if (handler == VALUE_NIL) {
            vm_type_error(vm, "index", object, step == 0 ? 0 : NO_OPERAND);
        } else if (value_is_function(handler)) {
            return vm_call(vm, handler, (Value[]){object, key}, 2);
        }
        object = handler;
    }
    if (reach == REACH_FULL)
        vm_operation_error(vm, "'__index' chain too long; possible loop");
    return VALUE_UNKNOWN;
}

NO_INLINE Value try_inherit(Vm *vm, Value object, Value key) {
    return follow_index(vm, object, key, REACH_SHORTCUT);
}

NO_INLINE Value inherit(Vm *vm, Value object, Value key) {
    return follow_index(vm, object, key, REACH_FULL);
}

ALWAYS_INLINE Value get_index(Vm *vm, Value object, Value key, Reach reach) {
    if (LIKELY(value_is(object, KIND_TABLE))) {
        Value value = raw_get(vm, value_as_table(object), key);
        if (value != VALUE_NIL || !value_as_table(object)->metatable)
            return value;
    }
    return reach == REACH_FULL ? inherit(vm, object, key) : try_inherit(vm, object, key);
}

Value access_try_get(Vm *vm, Value object, Value key) {
    return get_index(vm, object, key, REACH_SHORTCUT);
}

Value access_get(Vm *vm, Value object, Value key) {
    return get_index(vm, object, key, REACH_FULL);
}

NO_INLINE void fill_lookup(Vm *vm, Lookup *lookup, const Table *table, String *key) {
    const Shape *shape = vm->shapes[table->header.shape];
    *lookup = (Lookup){
        .key = key,
        .layout = object_layout(&table->header),
        .location = shape_location(shape, shape_slot(shape, key)),
        .inherited = class_inherited(vm, table->header.class_id, key, WATCH_BY_CACHE),
    };
}

NO_INLINE Value fill_string_lookup(Vm *vm, String *key) {
    Table *metatable = vm->kind_metatables[KIND_STRING];
    Value method = VALUE_UNKNOWN;
    if (metatable) {
        Value index = watch_field(vm, metatable, vm->metamethod_names[META_INDEX], WATCH_BY_CACHE);
        if (value_is(index, KIND_TABLE))
            method = watch_field(vm, value_as_table(index), key, WATCH_BY_CACHE);
    }
    if (method == VALUE_NIL)
        return VALUE_UNKNOWN;
    *lookup_entry(vm, LAYOUT_OF_STRINGS, key) =
        (Lookup){.key = key, .layout = LAYOUT_OF_STRINGS, .inherited = method};
    return method;
}

/* The field as far as the object itself and the cache tell; VALUE_UNKNOWN if __index must. */
ALWAYS_INLINE Value get_known_field(Vm *vm, Value object, String *key) {
    if (value_is(object, KIND_STRING)) {
        Value method = lookup_string_method(vm, key);
        return LIKELY(method != VALUE_UNKNOWN) ? method : fill_string_lookup(vm, key);
    }
    if (UNLIKELY(!value_is(object, KIND_TABLE)))
        return VALUE_UNKNOWN;
    Table *table = value_as_table(object);
    if (table_is_dictionary(table)) {
        Value value = field_get(vm, table, key);
        return value != VALUE_NIL || !table->metatable ? value : VALUE_UNKNOWN;
    }
    uint32_t layout = object_layout(&table->header);
    Lookup *lookup = lookup_entry(vm, layout, key);
    if (lookup->key != key || lookup->layout != layout)
        fill_lookup(vm, lookup, table, key);
    return lookup_cached(vm, &table->header, key);
}

Value access_try_get_field(Vm *vm, Value object, String *key) {
    Value value = get_known_field(vm, object, key);
    return value != VALUE_UNKNOWN ? value : try_inherit(vm, object, value_from_object(key));
}

ALWAYS_INLINE void refresh_class(Vm *vm, Value object) {
    if (value_is(object, KIND_TABLE) && value_as_table(object)->metatable)
        class_refresh(vm, value_as_table(object));
}

Value access_get_field(Vm *vm, Value object, String *key) {
    refresh_class(vm, object);
    Value value = get_known_field(vm, object, key);
    return value != VALUE_UNKNOWN ? value : inherit(vm, object, value_from_object(key));
}

/* Whether a store to a key that the table lacks is a raw one. */
ALWAYS_INLINE bool accepts_new_keys(const Vm *vm, const Table *table) {
    return field_get_metamethod(vm, table->metatable, META_NEWINDEX) == VALUE_NIL;
}

/* Follows __newindex from `object` and makes the store, raw or by a call. */
NO_INLINE void follow_newindex(Vm *vm, Value object, Value key, Value value, KeyOrigin origin) {
    for (int step = 0; step < CHAIN_LIMIT; step++) {
        Value handler = handler_of(vm, object, META_NEWINDEX);
        if (value_is(object, KIND_TABLE)) {
            Table *table = value_as_table(object);
            if (handler == VALUE_NIL || raw_get(vm, table, key) != VALUE_NIL) {
                if (origin == KEY_FROM_SOURCE)
                    table_set_field(vm, table, value_as_string(key), value);
                else
                    table_set(vm, table, key, value);
                return;
            }
        } else if (handler == VALUE_NIL) {
            vm_type_error(vm, "index", object, step == 0 ? 0 : NO_OPERAND);
        }
        if (value_is_function(handler)) {
            vm_call(vm, handler, (Value[]){object, key, value}, 3);
            return;
        }
        object = handler;
    }
    vm_operation_error(vm, "'__newindex' chain too long; possible loop");
}

NO_INLINE bool try_set_any_field(Vm *vm, Table *table, String *key, Value value, KeyOrigin origin) {
    if (!accepts_new_keys(vm, table) && field_get(vm, table, key) == VALUE_NIL)
        return false;
    if ((table->header.flags & (TABLE_IS_METATABLE | TABLE_WATCHED_BY_CODE)) &&
        field_store_has_consequences(vm, table, key, value))
        return false;
    field_set(vm, table, key, value, origin);
    return true;
}

ALWAYS_INLINE bool try_set_field(Vm *vm, Table *table, String *key, Value value, KeyOrigin origin) {
    bool is_metamethod = key->header.flags & STRING_METAMETHOD;
    Value *place = NULL;
    bool may_be_nil = false;
    if (table_is_dictionary(table)) {
        Entry *entry = dictionary_find_field(table->dictionary, key);
        if (entry && entry->value == VALUE_NIL && !is_metamethod &&
            entry_revives_unnoticed(entry, key) && accepts_new_keys(vm, table)) {
            dictionary_overwrite(vm, table, entry, value);
            return true;
        }
        if (entry && (entry->watch < WATCH_BY_CACHE || entry->value == value))
            place = &entry->value;
    } else {
        const Shape *shape = vm->shapes[table->header.shape];
        int slot = shape_slot(shape, key);
        if (slot >= 0) {
            place = table_slot(table, shape, (unsigned)slot);
            may_be_nil = !is_metamethod && !table->metatable;
        } else if (!is_metamethod && value != VALUE_NIL && accepts_new_keys(vm, table)) {
            field_add(vm, table, key, value, origin);
            return true;
        }
    }
    if (!place || (*place == VALUE_NIL && !may_be_nil) || (is_metamethod && *place != value))
        return try_set_any_field(vm, table, key, value, origin);
    *place = value;
    gc_barrier(vm, &table->header, value);
    return true;
}

/* For a key that is no short string. */
NO_INLINE bool try_set_any_index(Vm *vm, Table *table, Value key, Value value) {
    /* Adding a key can move the entries that compiled code points to. */
    bool may_add = accepts_new_keys(vm, table) && table_watch(table) != WATCH_BY_CODE;
    if (!value_can_be_key(key) || (!may_add && table_get(vm, table, key) == VALUE_NIL))
        return false;
    table_set(vm, table, key, value);
    return true;
}

ALWAYS_INLINE bool try_set_index(Vm *vm, Value object, Value key, Value value) {
    if (UNLIKELY(!value_is(object, KIND_TABLE)))
        return false;
    Table *table = value_as_table(object);
    if (value_is_short_string(key))
        return try_set_field(vm, table, value_as_string(key), value, KEY_COMPUTED);
    if (!value_is_small(key) || table_watch(table) == WATCH_BY_CODE ||
        table_may_have_metamethod(vm, table, META_NEWINDEX))
        return try_set_any_index(vm, table, key, value);
    table_set_integer(vm, table, value_as_small(key), value);
    return true;
}

bool access_try_set(Vm *vm, Value object, Value key, Value value) {
    return try_set_index(vm, object, key, value);
}

void access_set(Vm *vm, Value object, Value key, Value value) {
    if (UNLIKELY(!try_set_index(vm, object, key, value)))
        follow_newindex(vm, object, key, value, KEY_COMPUTED);
}

bool access_try_set_field(Vm *vm, Value object, String *key, Value value) {
    return value_is(object, KIND_TABLE) &&
           try_set_field(vm, value_as_table(object), key, value, KEY_FROM_SOURCE);
}

void access_set_field(Vm *vm, Value object, String *key, Value value) {
    refresh_class(vm, object);
    if (UNLIKELY(!access_try_set_field(vm, object, key, value)))
        follow_newindex(vm, object, value_from_object(key), value, KEY_FROM_SOURCE);
}
