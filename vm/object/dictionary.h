/* The dictionary part of a table: entries in insertion order, chained from hash buckets.
 *
 * The hashes decide nothing but the chains. When a dictionary is full, and what its capacity
 * becomes, follows from its numbers of entries alone, and is the same whether or not it began as a
 * shape. */
#ifndef TVM_VM_OBJECT_DICTIONARY_H
#define TVM_VM_OBJECT_DICTIONARY_H

#include "vm/gc/collector.h"

/* A normalized key: a float with an integer value is that integer. */
typedef struct Key {
    Value value; /* of KEY_BIG_INTEGER, the integer itself, so that a search allocates nothing */
    uint32_t hash;
    KeyForm form;
} Key;

/* Keys that differ only in these low bits get neighbouring buckets. A run of integers then shares
 * cache lines, and collides in a pattern that the branch predictor can learn. */
enum { KEY_NEIGHBOUR_BITS = 6 };

#define KEY_FIRST_MULTIPLIER 0x9E3779B97F4A7C15U
#define KEY_SECOND_MULTIPLIER 0xD6E8FEB86659FD93U

ALWAYS_INLINE uint32_t key_hash_bits(const Vm *vm, uint64_t bits) {
    /* A product carries bits only upward, so its top half is folded back before the second. */
    uint64_t mixed = (bits >> KEY_NEIGHBOUR_BITS ^ vm->hash_seed) * KEY_FIRST_MULTIPLIER;
    return (uint32_t)(((mixed ^ mixed >> 32) * KEY_SECOND_MULTIPLIER >> 32) + bits);
}

ALWAYS_INLINE Key key_of_field(const String *key) {
    return (Key){value_from_object(key), key->hash, KEY_SHORT_STRING};
}

ALWAYS_INLINE Key key_of_integer(const Vm *vm, int64_t integer) {
    Value small = value_from_small(integer);
    if (LIKELY(value_is_small(small)))
        return (Key){small, key_hash_bits(vm, small), KEY_BITS};
    return (Key){(Value)integer, key_hash_bits(vm, (uint64_t)integer), KEY_BIG_INTEGER};
}

/* Any value but an integer, or a float that equals one. */
ALWAYS_INLINE Key key_of_other(const Vm *vm, Value value) {
    if (!value_is(value, KIND_STRING))
        return (Key){value, key_hash_bits(vm, value), KEY_BITS};
    String *string = value_as_string(value);
    return string_is_short(string) ? key_of_field(string)
                                   : (Key){value, string_hash(vm, string), KEY_LONG_STRING};
}

/* The key of an entry if it could be that of an array's item, else 0. */
ALWAYS_INLINE int64_t key_as_index(Value key) {
    return key > VALUE_SMALL_ZERO ? value_as_small(key) : 0;
}

/* To be called when a table has a new array, Fields or dictionary. */
ALWAYS_INLINE void table_storage_replaced(Vm *vm, Table *table) {
    if (UNLIKELY(table->header.barrier & BARRIER_OLD))
        gc_remember(vm, &table->header);
}

Entry *dictionary_find_by_content(Dictionary *dictionary, Key key);

/* The entry to read or overwrite, or NULL. It may be a removed one, unless the key is a long
 * string. */
ALWAYS_INLINE Entry *dictionary_find(Dictionary *dictionary, Key key) {
    if (UNLIKELY(key.form == KEY_BIG_INTEGER || key.form == KEY_LONG_STRING))
        return dictionary_find_by_content(dictionary, key);
    return dictionary_find_identical(dictionary, key.value, key.hash);
}

/* The entry at which a traversal stands, even if it was removed since; or NULL. */
Entry *dictionary_find_visited(Dictionary *dictionary, Key key);

/* Heeds no watch. */
ALWAYS_INLINE void dictionary_overwrite(Vm *vm, Table *table, Entry *entry, Value value) {
    Dictionary *dictionary = table->dictionary;
    if (UNLIKELY(entry < &dictionary->entries[dictionary->first_live]))
        dictionary->first_live = (uint32_t)(entry - dictionary->entries);
    entry->value = value;
    gc_barrier(vm, &table->header, value);
}

/* Whether nobody relies on the absence of `key`, whose entry is a removed one. */
ALWAYS_INLINE bool entry_revives_unnoticed(const Entry *entry, const String *key) {
    return entry->watch == WATCH_VOLATILE ||
           (entry->watch == WATCH_NONE && !(key->header.flags & STRING_ASSUMED_ABSENT));
}

ALWAYS_INLINE bool dictionary_is_full(const Dictionary *dictionary) {
    return dictionary->count == dictionary->capacity;
}

/* Empty, with the capacity that it would have grown to for `entries`. */
Dictionary *dictionary_new(Vm *vm, size_t entries);

/* Adds an entry for which there is room. The key is no big integer. Applies no barrier. */
void dictionary_append(Dictionary *dictionary, Key key, Value value);

/* Makes room for `extra` more entries, which can move all the others. */
void dictionary_reserve(Vm *vm, Table *table, size_t extra);

/* Adds a key that dictionary_find does not find, with a value that is not nil. Making room can move
 * integer keys to the array, this one among them. */
void dictionary_insert(Vm *vm, Table *table, Key key, Value value);

/* The first entry at or after `index` that is not removed, or NULL. */
ALWAYS_INLINE const Entry *dictionary_next(Dictionary *dictionary, uint64_t index) {
    /* Without `first_live`, draining a table by next(t) would take quadratic time. */
    bool from_start = index <= dictionary->first_live;
    for (index = from_start ? dictionary->first_live : index; index < dictionary->count; index++) {
        const Entry *entry = &dictionary->entries[index];
        if (LIKELY(entry->value != VALUE_NIL))
            return entry;
        /* Compiled code can revive a variable behind our back. */
        from_start = from_start && entry->watch == WATCH_NONE;
        if (from_start)
            dictionary->first_live = (uint32_t)index + 1;
    }
    return NULL;
}

#endif
