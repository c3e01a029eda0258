/* Tables: an array part, and either shaped fields or a dictionary for all other keys.
 *
 * The array holds keys 1 to its capacity; unused items are nil. Its `length` is the border that `#`
 * returns: item `length` is not nil (or length is 0), and key length + 1 is nil in the whole table.
 * Holes may lie below it and stray items above it.
 *
 * Iteration visits the array upward, then the other keys in insertion order. That order and the
 * border follow from the table's own history alone: never from a hash, an address, a collection or
 * whether the keys are in a shape or a dictionary. So every tier gives the same results.
 *
 * Everything here is raw: no function calls a metamethod. */
#ifndef TVM_VM_OBJECT_TABLE_H
#define TVM_VM_OBJECT_TABLE_H

#include "vm/object/shape.h"
#include "vm/object/string.h"

typedef struct Array {
    Object header;
    uint32_t length, capacity;
    Value items[];
} Array;

/* The fields past a shape's inline capacity. Only those that the shape has are initialized. */
typedef struct Fields {
    Object header;
    Value slots[];
} Fields;

/* How many slots Fields has when `used` of them are in use, so that a cache can tell from two
 * shapes alone whether adding a field needs new storage. */
static inline unsigned fields_capacity(unsigned used) {
    return used == 0 ? 0 : (~0U >> __builtin_clz(used | 3));
}

/* How much depends on an entry's value staying as it is: see watch.h. */
typedef enum Watch { WATCH_NONE, WATCH_VOLATILE, WATCH_BY_CACHE, WATCH_BY_CODE } Watch;

/* How a key is hashed and compared. */
typedef enum KeyForm { KEY_BITS, KEY_SHORT_STRING, KEY_BIG_INTEGER, KEY_LONG_STRING } KeyForm;

/* A removed key keeps its entry, with a nil value, until the dictionary is rebuilt. If it is a long
 * string or has an identity, the entry does not keep it alive: the collector then replaces it by
 * VALUE_UNKNOWN, so that no later object at its address is taken for it. */
typedef struct Entry {
    Value key, value;
    uint32_t next; /* in the bucket's chain: an index plus one, or zero */
    uint16_t hash_check;
    uint8_t watch;
    uint8_t key_form;
} Entry;

typedef struct Dictionary {
    Object header;
    uint32_t count, capacity; /* of entries, removed ones included */
    uint32_t *buckets;        /* in this same object, after the entries */
    uint32_t bucket_mask;
    uint32_t metamethods;    /* bit m: the key of Metamethod m may be present */
    uint32_t integer_keys;   /* at most this many keys are positive integers */
    uint32_t first_live;     /* every entry before this one is removed */
    ClassId lent_class;      /* the index class that this metatable gave while it was shaped */
    ClassId index_class;     /* of objects whose metatable is just {__index = this table} */
    ClassId metatable_class; /* of objects whose metatable is this table */
    Entry entries[];
} Dictionary;

/* Bits of header.flags. */
enum {
    TABLE_IS_METATABLE = 1,
    TABLE_WATCHED_BY_CACHE = 2,
    TABLE_WATCHED_BY_CODE = 4,
    TABLE_IS_INHERITED = 8, /* on the __index chain of some class */
    /* Without these, overwriting a value has no consequence. */
    TABLE_IS_RELIED_ON = TABLE_IS_METATABLE | TABLE_WATCHED_BY_CACHE | TABLE_WATCHED_BY_CODE,
};

struct Table {
    Object header;
    Table *metatable;
    Array *array; /* vm->empty_array, which is never written or marked, until there is an item */
    union {
        Fields *fields; /* NULL until the inline slots are used up */
        Dictionary *dictionary;
    };
    Value slots[]; /* only those that the shape has are initialized */
};

ALWAYS_INLINE Table *value_as_table(Value value) {
    return value_as_pointer(value);
}

ALWAYS_INLINE bool table_is_dictionary(const Table *table) {
    return table->header.shape == SHAPE_DICTIONARY;
}

ALWAYS_INLINE Value *table_slot(Table *table, const Shape *shape, unsigned slot) {
    return slot < shape->inline_capacity ? &table->slots[slot]
                                         : &table->fields->slots[slot - shape->inline_capacity];
}

ALWAYS_INLINE int64_t table_length(const Table *table) {
    return table->array->length;
}

/* The capacity of the array that table_new gives. Even, so that the array fills its cell. */
static inline uint32_t array_initial_capacity(size_t items) {
    return (uint32_t)((items + 1) & ~(size_t)1);
}

/* The fields that a new table has room for. */
unsigned table_initial_fields(size_t items, unsigned fields);

/* An empty table with room for `items` in its array and `fields` inline. The array's capacity is
 * part of the table's history, so `items` must never depend on the tier. */
Table *table_new(Vm *vm, size_t items, unsigned fields);

/* An empty table that is a dictionary from the start, so that its entries can be watched. */
Table *table_new_dictionary(Vm *vm);

/* Each returns nil for an absent key. `key` of table_get_field is a short string. */
Value table_get(const Vm *vm, Table *table, Value key);
Value table_get_field(const Vm *vm, Table *table, const String *key);
Value table_get_outside_array(const Vm *vm, const Table *table, int64_t key);

ALWAYS_INLINE Value table_get_integer(const Vm *vm, const Table *table, int64_t key) {
    const Array *array = table->array;
    return (uint64_t)key - 1 < array->capacity ? array->items[key - 1]
                                               : table_get_outside_array(vm, table, key);
}

ALWAYS_INLINE bool value_can_be_key(Value value) {
    return value != VALUE_NIL && !(value_is_float(value) && __builtin_isnan(value_as_float(value)));
}

/* These apply the barrier and tell the watchers. table_set raises an error for a nil or NaN key.
 * `key` of table_set_field is a short string that stands in some source text. */
void table_set(Vm *vm, Table *table, Value key, Value value);
void table_set_field(Vm *vm, Table *table, String *key, Value value);
void table_set_integer(Vm *vm, Table *table, int64_t key, Value value);

/* Stores a constructor's items at keys `first` and up, all in the array. The border becomes the
 * last of them that is not nil, so that #{1, nil, 3} is 3. */
void table_set_list(Vm *vm, Table *table, size_t first, const Value *items, size_t count);

/* For the collector, after it has cleared weak items: moves the border down past nil items. */
void table_restore_border(Table *table);

/* The newest entry whose key has the very bits of `key`, even if its value is nil; or NULL. */
ALWAYS_INLINE Entry *dictionary_find_identical(Dictionary *dictionary, Value key, uint32_t hash) {
    for (size_t link = dictionary->buckets[hash & dictionary->bucket_mask]; link != 0;) {
        Entry *entry = &dictionary->entries[link - 1];
        if (LIKELY(entry->key == key))
            return entry;
        link = entry->next;
    }
    return NULL;
}

/* The entry of short string `key` in a dictionary, even if its value is nil; or NULL. */
ALWAYS_INLINE Entry *dictionary_find_field(Dictionary *dictionary, const String *key) {
    return dictionary_find_identical(dictionary, value_from_object(key), key->hash);
}

/* Iteration by position, from 0. Finds the first key at or after `position` whose value is not nil,
 * writes key and value to `pair`, and returns the position after it; or returns 0 at the end.
 * Positions below the array's capacity are array indexes. Any position is safe to pass, and all are
 * small integers. */
int64_t table_iterate(const Vm *vm, Table *table, int64_t position, Value pair[2]);

/* The position after `key`, 0 for nil, or -1 if the table never had the key. */
int64_t table_position_after(const Vm *vm, Table *table, Value key);

#endif
