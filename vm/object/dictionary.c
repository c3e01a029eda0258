/* Searching, growing and rebuilding dictionaries.
 *
 * A removed key that is stored again takes its old place, except for a long string: whether an
 * equal one is still there to be found depends on the collector, and the order of keys must not. */
#include "vm/object/dictionary.h"

#include "vm/object/array.h"
#include "vm/object/watch.h"
#include "vm/runtime/error.h"

enum {
    FIRST_CAPACITY = 4,
    /* A shape keeps its nil fields, so up to a shape's size a dictionary keeps removed entries. */
    FIRST_COMPACTING_CAPACITY = SHAPE_FIELD_LIMIT,
    CAPACITY_LIMIT = 1 << 30,
    /* A second bucket costs 4 bytes an entry, and halves the mispredicted steps along chains. */
    BUCKETS_PER_ENTRY = 2,
    /* The buckets of a larger dictionary miss the cache, so rebuilding fetches them ahead. */
    CACHED_ENTRIES = 1 << 16,
    PREFETCH_DISTANCE = 16,
};

static size_t bucket_bytes(size_t capacity) {
    return capacity * BUCKETS_PER_ENTRY * sizeof(uint32_t);
}

static uint16_t hash_check(uint32_t hash) {
    return (uint16_t)(hash >> 16);
}

static uint32_t *bucket_of(Dictionary *dictionary, uint32_t hash) {
    return &dictionary->buckets[hash & dictionary->bucket_mask];
}

/* Whether nothing can revive the entry, so that it need not be on a chain. */
static bool is_spent(const Entry *entry) {
    return entry->value == VALUE_NIL &&
           (entry->key_form == KEY_LONG_STRING || entry->key == VALUE_UNKNOWN);
}

static size_t capacity_for(size_t entries) {
    size_t capacity = FIRST_CAPACITY;
    while (capacity < entries)
        capacity *= 2;
    return capacity;
}

Dictionary *dictionary_new(Vm *vm, size_t entries) {
    if (entries > CAPACITY_LIMIT)
        vm_raise_memory_error(vm);
    size_t capacity = capacity_for(entries);
    size_t bytes = sizeof(Dictionary) + capacity * sizeof(Entry) + bucket_bytes(capacity);
    Dictionary *dictionary = gc_allocate(vm, KIND_DICTIONARY, bytes);
    *dictionary = (Dictionary){
        .header = dictionary->header,
        .capacity = (uint32_t)capacity,
        .buckets = (uint32_t *)&dictionary->entries[capacity],
        .bucket_mask = (uint32_t)(capacity * BUCKETS_PER_ENTRY - 1),
    };
    memset(dictionary->buckets, 0, bucket_bytes(capacity));
    return dictionary;
}

static bool has_content(const Entry *entry, Key key) {
    if (entry->key_form != key.form || entry->hash_check != hash_check(key.hash))
        return false;
    if (key.form == KEY_BIG_INTEGER)
        return value_as_integer(entry->key) == (int64_t)key.value;
    return entry->value != VALUE_NIL &&
           string_equal(value_as_string(entry->key), value_as_string(key.value));
}

Entry *dictionary_find_by_content(Dictionary *dictionary, Key key) {
    for (uint32_t link = *bucket_of(dictionary, key.hash); link != 0;) {
        Entry *entry = &dictionary->entries[link - 1];
        if (has_content(entry, key))
            return entry;
        link = entry->next;
    }
    return NULL;
}

Entry *dictionary_find_visited(Dictionary *dictionary, Key key) {
    Entry *entry = dictionary_find(dictionary, key);
    if (entry || key.form != KEY_LONG_STRING)
        return entry;
    entry = dictionary_find_identical(dictionary, key.value, key.hash);
    /* An insertion since may have taken the entry off its chain. */
    for (uint32_t index = dictionary->count; !entry && index > 0; index--)
        if (dictionary->entries[index - 1].key == key.value)
            entry = &dictionary->entries[index - 1];
    return entry;
}

/* Adds `entry` at the end, and at the head of the chain of `hash`. */
ALWAYS_INLINE void append_entry(Dictionary *dictionary, Entry entry, uint32_t hash) {
    uint32_t *bucket = bucket_of(dictionary, hash);
    entry.next = *bucket;
    dictionary->entries[dictionary->count] = entry;
    *bucket = ++dictionary->count;
    dictionary->integer_keys += key_as_index(entry.key) != 0;
}

ALWAYS_INLINE void append_key(Dictionary *dictionary, Key key, Value value) {
    Entry entry = {.key = key.value,
                   .value = value,
                   .hash_check = hash_check(key.hash),
                   .key_form = (uint8_t)key.form};
    append_entry(dictionary, entry, key.hash);
}

void dictionary_append(Dictionary *dictionary, Key key, Value value) {
    append_key(dictionary, key, value);
}

static uint32_t entry_hash(const Vm *vm, const Entry *entry) {
    switch (entry->key_form) {
    case KEY_SHORT_STRING:
    case KEY_LONG_STRING: return value_as_string(entry->key)->hash;
    case KEY_BIG_INTEGER: return key_of_integer(vm, value_as_integer(entry->key)).hash;
    default: return key_hash_bits(vm, entry->key);
    }
}

ALWAYS_INLINE void prefetch_bucket(const Vm *vm, Dictionary *dictionary, const Entry *entry) {
    if (entry->value != VALUE_NIL)
        __builtin_prefetch(bucket_of(dictionary, entry_hash(vm, entry)));
}

/* `target` has empty buckets, and may be `source` itself. */
static void copy_entries(const Vm *vm, Dictionary *target, const Dictionary *source, bool compact) {
    uint32_t count = source->count;
    target->count = target->integer_keys = target->first_live = 0;
    for (uint32_t index = 0; index < count; index++) {
        Entry entry = source->entries[index];
        if (count > CACHED_ENTRIES && index + PREFETCH_DISTANCE < count)
            prefetch_bucket(vm, target, &source->entries[index + PREFETCH_DISTANCE]);
        if (compact && entry.value == VALUE_NIL)
            continue;
        if (is_spent(&entry))
            target->entries[target->count++] = entry;
        else
            append_entry(target, entry, entry_hash(vm, &entry));
    }
}

static size_t count_live(const Dictionary *dictionary) {
    size_t live = 0;
    for (uint32_t index = dictionary->first_live; index < dictionary->count; index++)
        live += dictionary->entries[index].value != VALUE_NIL;
    return live;
}

void dictionary_reserve(Vm *vm, Table *table, size_t extra) {
    Dictionary *old = table->dictionary;
    size_t entries = old->count + extra;
    if (entries <= old->capacity)
        return;
    bool compact = old->capacity >= FIRST_COMPACTING_CAPACITY;
    if (compact) {
        /* Half as much again, so that many insertions pay for the next rebuild. */
        size_t live = count_live(old);
        entries = live + live / 2 + extra;
        entries = entries < FIRST_COMPACTING_CAPACITY ? FIRST_COMPACTING_CAPACITY : entries;
    }
    if (capacity_for(entries) == old->capacity) {
        memset(old->buckets, 0, bucket_bytes(old->capacity));
    } else {
        Dictionary *fresh = dictionary_new(vm, entries);
        fresh->metamethods = old->metamethods;
        fresh->lent_class = old->lent_class;
        fresh->index_class = old->index_class;
        fresh->metatable_class = old->metatable_class;
        table->dictionary = fresh;
        table_storage_replaced(vm, table);
    }
    copy_entries(vm, table->dictionary, old, compact);
    if (table_watch(table) == WATCH_BY_CODE)
        watch_broken(vm, WATCH_BY_CODE);
}

/* Keeps a long string that is stored and removed over and over from making its chain long. */
static void unlink_spent(Dictionary *dictionary, uint32_t hash) {
    for (uint32_t *link = bucket_of(dictionary, hash); *link != 0;) {
        Entry *entry = &dictionary->entries[*link - 1];
        if (is_spent(entry))
            *link = entry->next;
        else
            link = &entry->next;
    }
}

static __attribute__((noinline)) void insert_in_general(Vm *vm, Table *table, Key key,
                                                        Value value) {
    if (UNLIKELY(key.form == KEY_BIG_INTEGER))
        key.value = value_from_big(vm, (int64_t)key.value);
    if (UNLIKELY(dictionary_is_full(table->dictionary))) {
        int64_t index = key_as_index(key.value);
        if (table->dictionary->integer_keys > 0)
            array_absorb_dense_keys(vm, table, index);
        dictionary_reserve(vm, table, 1);
        if (array_holds(table->array, index)) {
            array_set(vm, table, (size_t)index, value);
            return;
        }
    }
    if (UNLIKELY(key.form == KEY_LONG_STRING))
        unlink_spent(table->dictionary, key.hash);
    append_key(table->dictionary, key, value);
    gc_barrier(vm, &table->header, key.value);
    gc_barrier(vm, &table->header, value);
}

void dictionary_insert(Vm *vm, Table *table, Key key, Value value) {
    if (UNLIKELY(key.form > KEY_SHORT_STRING || dictionary_is_full(table->dictionary) ||
                 (table->header.barrier && (value_is_object(key.value) || value_is_object(value)))))
        insert_in_general(vm, table, key, value);
    else
        append_key(table->dictionary, key, value);
}
