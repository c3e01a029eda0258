/* Weak tables, and the keys of removed entries.
 *
 * Tracing sets weak tables aside until all else is marked. An ephemeron whose key is still white by
 * then waits in a hash table and the key is flagged, so that tracing the key releases the value.
 * Each entry is thus looked at a fixed number of times, however long the chains are.
 *
 * A minor collection meets an old weak table only if it was remembered, which is the only way that
 * it can hold a white object. */
#include "vm/gc/state.h"
#include "vm/object/class.h"
#include "vm/object/userdata.h"

#include <stdlib.h>

/* Replaces a dead key, so that no later object at the same address is taken for it. */
#define DEAD_KEY VALUE_UNKNOWN

/* A stretch of a table's values whose keys cannot die. */
typedef struct Slots {
    Value *values;
    size_t count;
} Slots;

enum { SLOT_STRETCHES = 3 };

unsigned weak_mode(const Vm *vm, Table *metatable) {
    Value mode = metatable_get(vm, metatable, META_MODE);
    if (!value_is(mode, KIND_STRING))
        return 0;
    const char *letters = value_as_string(mode)->bytes;
    return (strchr(letters, 'k') ? WEAK_KEYS : 0) | (strchr(letters, 'v') ? WEAK_VALUES : 0);
}

bool weak_has_room(Collector *collector, uint32_t count, uint32_t capacity, size_t size) {
    if (count < capacity || capacity * size < REGION_BYTES)
        return true;
    /* Doubling it must leave as much again for marking. */
    if (!collector->lists_are_full)
        collector->lists_are_full = !mapping_is_available(3 * size * capacity);
    return !collector->lists_are_full;
}

static bool is_white(Value value) {
    return value_is_object(value) && !mark_is_set(value_as_object(value));
}

/* Strings, numbers and light userdata have no identity, so a weak table keeps them: this marks
 * them. */
static bool is_dead(Value value) {
    if (!is_white(value))
        return false;
    const Object *object = value_as_object(value);
    if (object->kind != KIND_STRING && object->kind != KIND_BIG_INTEGER && !value_is_light(value))
        return true;
    mark_set(object);
    return false;
}

/* A key that a script can make again keeps its place in the order of iteration, so that the order
 * does not depend on collections. Long strings are too large to keep for that. */
static bool keep_removed_key(Value key) {
    if (!is_white(key))
        return true;
    if (value_is(key, KIND_STRING) && !string_is_short(value_as_string(key)))
        return false;
    return !is_dead(key);
}

void weak_note_removed(Vm *vm, Entry *entry) {
    if (!keep_removed_key(entry->key))
        VECTOR_PUSH(vm->heap.collector->removed_entries, entry);
}

static Dictionary *dictionary_of(const Table *table) {
    return table->header.shape == SHAPE_DICTIONARY ? table->dictionary : NULL;
}

static void find_slots(const Vm *vm, Table *table, Slots slots[SLOT_STRETCHES]) {
    slots[0] = (Slots){table->array->items, table->array->capacity};
    slots[1] = slots[2] = (Slots){0};
    if (dictionary_of(table))
        return;
    const Shape *shape = vm->shapes[table->header.shape];
    slots[1] = (Slots){table->slots, shape->field_count};
    if (shape->field_count > shape->inline_capacity) {
        slots[1].count = shape->inline_capacity;
        slots[2] = (Slots){table->fields->slots, shape->field_count - slots[1].count};
    }
}

/* Ephemerons. */

static uint32_t *bucket_of(const Collector *collector, const Object *key) {
    uint64_t mixed = (uintptr_t)key * 0x9E3779B97F4A7C15U;
    return &collector->waiter_buckets[(mixed >> 32) & (collector->waiters.capacity - 1)];
}

static void link_waiter(Collector *collector, uint32_t index) {
    Waiter *waiter = &collector->waiters.items[index];
    uint32_t *bucket = bucket_of(collector, waiter->key);
    waiter->next = *bucket;
    *bucket = index + 1;
}

static void add_waiter(Vm *vm, Object *key, Value value) {
    Collector *collector = vm->heap.collector;
    uint32_t capacity = collector->waiters.capacity;
    uint32_t first_unlinked = collector->waiters.count;
    if (!weak_has_room(collector, first_unlinked, capacity, sizeof(Waiter))) {
        gc_mark(vm, value);
        return;
    }
    key->mark = MARK_AWAITED;
    VECTOR_PUSH(collector->waiters, (Waiter){.key = key, .value = value});
    if (collector->waiters.capacity != capacity) {
        free(collector->waiter_buckets);
        collector->waiter_buckets = memory_zeroed(collector->waiters.capacity, sizeof(uint32_t));
        first_unlinked = 0;
    }
    for (uint32_t i = first_unlinked; i < collector->waiters.count; i++)
        link_waiter(collector, i);
}

void weak_release_waiters(Vm *vm, const Object *key) {
    const Collector *collector = vm->heap.collector;
    for (uint32_t link = *bucket_of(collector, key); link != 0;) {
        const Waiter *waiter = &collector->waiters.items[link - 1];
        if (waiter->key == key)
            gc_mark(vm, waiter->value);
        link = waiter->next;
    }
}

/* Tracing. */

static void trace_entry(Vm *vm, const Entry *entry, unsigned weakness) {
    if (entry->value == VALUE_NIL)
        return;
    if (weakness == WEAK_VALUES)
        gc_mark(vm, entry->key);
    else if (!is_dead(entry->key))
        gc_mark(vm, entry->value);
    else if (is_white(entry->value))
        add_waiter(vm, value_as_object(entry->key), entry->value);
}

static void trace_weak_table(Vm *vm, Table *table, unsigned weakness) {
    if (table->array != vm->empty_array)
        mark_set(table->array);
    if (table->fields)
        mark_set(table->fields);

    const Dictionary *dictionary = dictionary_of(table);
    if (!dictionary && (table->header.flags & TABLE_IS_METATABLE)) {
        /* Its users may have the class of its __index table, which cannot be watched here. */
        gc_mark(vm, metatable_get(vm, table, META_INDEX));
    }
    if (dictionary && weakness != (WEAK_KEYS | WEAK_VALUES))
        for (uint32_t i = 0; i < dictionary->count; i++)
            trace_entry(vm, &dictionary->entries[i], weakness);
    if (weakness & WEAK_VALUES)
        return;
    Slots slots[SLOT_STRETCHES];
    find_slots(vm, table, slots);
    for (size_t stretch = 0; stretch < SLOT_STRETCHES; stretch++)
        for (size_t i = 0; i < slots[stretch].count; i++)
            gc_mark(vm, slots[stretch].values[i]);
}

void weak_converge(Vm *vm) {
    Collector *collector = vm->heap.collector;
    mark_drain(vm);
    while (collector->weak_tables_traced < collector->weak_tables.count) {
        WeakTable weak = collector->weak_tables.items[collector->weak_tables_traced++];
        trace_weak_table(vm, weak.table, weak.weakness);
        mark_drain(vm);
    }
}

/* Clearing. */

static void clear_entry(Collector *collector, Entry *entry) {
    entry->value = VALUE_NIL;
    collector->cleared_any = true;
    if (entry->watch < WATCH_BY_CACHE)
        return;
    if (entry->watch > collector->cleared_watch)
        collector->cleared_watch = (Watch)entry->watch;
    entry->watch = WATCH_VOLATILE;
}

static void clear_dead_values(Vm *vm, Table *table) {
    Collector *collector = vm->heap.collector;
    Slots slots[SLOT_STRETCHES];
    find_slots(vm, table, slots);
    for (size_t stretch = 0; stretch < SLOT_STRETCHES; stretch++) {
        for (size_t i = 0; i < slots[stretch].count; i++) {
            if (is_dead(slots[stretch].values[i])) {
                slots[stretch].values[i] = VALUE_NIL;
                collector->cleared_any = true;
            }
        }
    }
    if (table->array != vm->empty_array)
        table_restore_border(table);
    Dictionary *dictionary = dictionary_of(table);
    for (uint32_t i = 0; dictionary && i < dictionary->count; i++)
        if (is_dead(dictionary->entries[i].value))
            clear_entry(collector, &dictionary->entries[i]);
}

void weak_clear_values(Vm *vm, uint32_t first) {
    const Collector *collector = vm->heap.collector;
    for (uint32_t i = first; i < collector->weak_tables.count; i++)
        if (collector->weak_tables.items[i].weakness & WEAK_VALUES)
            clear_dead_values(vm, collector->weak_tables.items[i].table);
}

static void clear_dead_keys(Vm *vm, Dictionary *dictionary) {
    for (uint32_t i = 0; i < dictionary->count; i++) {
        Entry *entry = &dictionary->entries[i];
        if (entry->value == VALUE_NIL) {
            if (!keep_removed_key(entry->key))
                entry->key = DEAD_KEY;
        } else if (is_dead(entry->key)) {
            clear_entry(vm->heap.collector, entry);
            entry->key = DEAD_KEY;
        }
    }
}

void weak_finish(Vm *vm) {
    Collector *collector = vm->heap.collector;
    for (uint32_t i = 0; i < collector->weak_tables.count; i++) {
        Dictionary *dictionary = dictionary_of(collector->weak_tables.items[i].table);
        if (dictionary)
            clear_dead_keys(vm, dictionary);
    }
    for (uint32_t i = 0; i < collector->removed_entries.count; i++) {
        Entry *entry = collector->removed_entries.items[i];
        if (is_white(entry->key))
            entry->key = DEAD_KEY;
    }
    collector->weak_tables.count = collector->weak_tables_traced = 0;
    collector->removed_entries.count = 0;
    collector->lists_are_full = false;
    free(collector->waiters.items);
    free(collector->waiter_buckets);
    memset(&collector->waiters, 0, sizeof collector->waiters);
    collector->waiter_buckets = NULL;
}
