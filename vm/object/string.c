/* Making strings, and the table that interns the short ones.
 *
 * The table is open-addressed with linear probing. Most strings die young, and removing them is
 * nearly free: old entries were all inserted before the young ones, so no old entry's probe passes
 * over a young one, and emptying every young slot leaves a valid table. A log lists those slots; a
 * collection empties them and inserts the few survivors again. */
#include "vm/object/string.h"

#include "vm/gc/collector.h"
#include "vm/gc/region.h"
#include "vm/runtime/error.h"

#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* One page, which the standard library's names fit in. */
    SMALLEST_TABLE = 512,
    /* Probes are short while at most one slot in this many is used. */
    SLOTS_PER_STRING = 2,
    /* A table this many times too large shrinks. */
    SHRINK_FACTOR = 8,
    ADDRESS_BITS = 48,
    /* Enough for most messages, so that they are formatted once. */
    FORMAT_BUFFER_SIZE = 256,
};

/* A string's address, under 16 bits of its hash that do not choose its slot; or zero. */
typedef uint64_t Slot;

#define ADDRESS_MASK (((Slot)1 << ADDRESS_BITS) - 1)

typedef struct StringTable {
    Slot *slots;
    size_t mask;
    size_t count;
    /* The indexes of the young slots; while they are out of the table, their contents. It has room
     * for as many strings as the table does, and only the part that is used costs memory. */
    uint64_t *young;
    size_t young_count;
} StringTable;

static String *slot_string(Slot slot) {
    return value_as_string(slot & ADDRESS_MASK);
}

static size_t string_capacity(const StringTable *table) {
    return (table->mask + 1) / SLOTS_PER_STRING;
}

static size_t table_bytes(size_t slot_count) {
    return 2 * slot_count * sizeof(Slot);
}

/* Returns the index. */
static size_t place(StringTable *table, Slot slot) {
    size_t index = slot_string(slot)->hash & table->mask;
    while (table->slots[index])
        index = (index + 1) & table->mask;
    table->slots[index] = slot;
    return index;
}

static void take_out_young(StringTable *table) {
    for (size_t i = 0; i < table->young_count; i++) {
        Slot *slot = &table->slots[table->young[i]];
        table->young[i] = *slot;
        *slot = 0;
    }
}

/* False, with nothing changed, if there is no memory. */
static bool resize(Vm *vm, size_t slot_count) {
    StringTable *table = vm->string_table;
    Slot *slots = mapping_new(table_bytes(slot_count));
    if (!slots)
        return false;
    StringTable old = *table;
    table->slots = slots;
    table->mask = slot_count - 1;
    table->young = slots + slot_count;
    if (!old.slots)
        return true;
    heap_account_external(vm,
                          ((ptrdiff_t)table->mask - (ptrdiff_t)old.mask) * (ptrdiff_t)sizeof(Slot));
    take_out_young(&old);
    for (size_t i = 0; i <= old.mask; i++)
        if (old.slots[i])
            place(table, old.slots[i]);
    for (size_t i = 0; i < old.young_count; i++)
        table->young[i] = place(table, old.young[i]);
    mapping_free(old.slots, table_bytes(old.mask + 1));
    return true;
}

/* Needs no young entries in the table. Starts after an empty slot, so as to see clusters whole. */
static void remove_dead_old(StringTable *table) {
    size_t start = 0;
    while (table->slots[start])
        start++;
    bool after_gap = false;
    for (size_t step = 1; step <= table->mask; step++) {
        Slot *slot = &table->slots[(start + step) & table->mask];
        Slot content = *slot;
        if (!content) {
            after_gap = false;
        } else if (!mark_is_set(slot_string(content))) {
            *slot = 0;
            table->count--;
            after_gap = true;
        } else if (after_gap) {
            *slot = 0;
            place(table, content);
        }
    }
}

void strings_sweep(Vm *vm, bool full) {
    StringTable *table = vm->string_table;
    size_t count_before = table->count;
    take_out_young(table);
    if (full)
        remove_dead_old(table);
    for (size_t i = 0; i < table->young_count; i++) {
        if (mark_is_set(slot_string(table->young[i])))
            place(table, table->young[i]);
        else
            table->count--;
    }
    table->young_count = 0;

    /* Judged by the count before the sweep, which the next cycle is likely to reach again. */
    if (full && count_before * SHRINK_FACTOR < string_capacity(table)) {
        size_t slot_count = table->mask + 1;
        while (slot_count > SMALLEST_TABLE && slot_count > count_before * SHRINK_FACTOR)
            slot_count /= 2;
        resize(vm, slot_count);
    }
}

/* Short strings are compared and copied in overlapping words: a call would cost more. */

ALWAYS_INLINE bool same_piece(const char *a, const char *b, size_t offset, size_t size) {
    return memcmp(a + offset, b + offset, size) == 0;
}

ALWAYS_INLINE bool short_equal(const char *a, const char *b, size_t length) {
    if (length < 4)
        return length == 0 || (same_piece(a, b, 0, 2) && same_piece(a, b, length - 2, 2));
    if (length <= 8)
        return same_piece(a, b, 0, 4) && same_piece(a, b, length - 4, 4);
    for (size_t offset = 0; offset < length - 8; offset += 8)
        if (!same_piece(a, b, offset, 8))
            return false;
    return same_piece(a, b, length - 8, 8);
}

ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t length, size_t size) {
    memcpy(to, from, size);
    memcpy(to + length - size, from + length - size, size);
}

ALWAYS_INLINE void short_copy(char *to, const char *from, size_t length) {
    if (length > 32)
        copy_ends(to, from, length, 32);
    else if (length > 16)
        copy_ends(to, from, length, 16);
    else if (length > 8)
        copy_ends(to, from, length, 8);
    else if (length >= 4)
        copy_ends(to, from, length, 4);
    else if (length > 0)
        copy_ends(to, from, length, 2);
}

ALWAYS_INLINE String *allocate_string(Vm *vm, size_t length) {
    String *string = gc_allocate(vm, KIND_STRING, sizeof(String) + length + 1);
    string->length = (uint32_t)length;
    string->bytes[length] = '\0';
    return string;
}

static __attribute__((noinline)) void grow(Vm *vm) {
    size_t slot_count = 2 * (vm->string_table->mask + 1);
    heap_require_room(vm, table_bytes(slot_count));
    if (!resize(vm, slot_count))
        vm_raise_memory_error(vm);
}

/* `length` is not 1. */
static __attribute__((flatten)) String *intern(Vm *vm, const char *bytes, size_t length) {
    if (length > STRING_SHORT_LIMIT)
        __builtin_unreachable(); /* leaves out the hash's code for long input */
    StringTable *table = vm->string_table;
    if (UNLIKELY(table->count == string_capacity(table)))
        grow(vm);
    uint64_t hash = XXH3_64bits_withSeed(bytes, length, vm->hash_seed);
    size_t index = (uint32_t)hash & table->mask;
    for (Slot slot; (slot = table->slots[index]) != 0; index = (index + 1) & table->mask) {
        String *known = slot_string(slot);
        if ((slot ^ hash) <= ADDRESS_MASK && known->length == length &&
            short_equal(known->bytes, bytes, length))
            return known;
    }
    String *string = allocate_string(vm, length);
    string->header.flags = STRING_HASHED;
    string->hash = (uint32_t)hash;
    short_copy(string->bytes, bytes, length);
    table->slots[index] = (hash & ~ADDRESS_MASK) | value_from_object(string);
    table->young[table->young_count++] = index;
    table->count++;
    return string;
}

void strings_open(Vm *vm) {
    vm->string_table = memory_zeroed(1, sizeof(StringTable));
    if (!resize(vm, SMALLEST_TABLE))
        vm_raise_memory_error(vm);
    for (size_t byte = 0; byte <= UINT8_MAX; byte++) {
        String *string = allocate_string(vm, 1);
        string->bytes[0] = (char)byte;
        string_hash_long(vm, string);
        vm->byte_strings[byte] = string;
    }
}

void strings_close(Vm *vm) {
    StringTable *table = vm->string_table;
    mapping_free(table->slots, table_bytes(table->mask + 1));
    free(table);
}

String *string_new_long(Vm *vm, size_t length) {
    if (length > STRING_LENGTH_LIMIT)
        vm_operation_error(vm, "string length overflow");
    return allocate_string(vm, length);
}

static __attribute__((noinline)) String *copy_long(Vm *vm, const char *bytes, size_t length) {
    String *string = string_new_long(vm, length);
    memcpy(string->bytes, bytes, length);
    return string;
}

String *string_new(Vm *vm, const char *bytes, size_t length) {
    if (length == 1)
        return vm->byte_strings[(uint8_t)bytes[0]];
    return length <= STRING_SHORT_LIMIT ? intern(vm, bytes, length) : copy_long(vm, bytes, length);
}

String *string_from_text(Vm *vm, const char *text) {
    return string_new(vm, text, strlen(text));
}

String *string_format_list(Vm *vm, const char *format, va_list arguments) {
    char buffer[FORMAT_BUFFER_SIZE];
    va_list copy;
    va_copy(copy, arguments);
    /* A result too long for an int gives -1, which string_new_long refuses. */
    size_t length = (size_t)vsnprintf(buffer, sizeof buffer, format, copy);
    va_end(copy);
    if (length < sizeof buffer)
        return string_new(vm, buffer, length);
    String *string = string_new_long(vm, length);
    (void)vsnprintf(string->bytes, length + 1, format, arguments);
    return string;
}

String *string_format(Vm *vm, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    String *string = string_format_list(vm, format, arguments);
    va_end(arguments);
    return string;
}

uint32_t string_hash_long(const Vm *vm, String *string) {
    string->hash = (uint32_t)XXH3_64bits_withSeed(string->bytes, string->length, vm->hash_seed);
    string->header.flags |= STRING_HASHED;
    return string->hash;
}

int string_compare(const String *a, const String *b) {
    int order = memcmp(a->bytes, b->bytes, a->length < b->length ? a->length : b->length);
    return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}
