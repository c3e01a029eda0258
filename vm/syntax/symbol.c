/* The table of symbols: open addressing, at most half full. */
#include "vm/syntax/symbol.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Holds the keywords and the names of a short chunk without growing. */
enum { FIRST_CAPACITY = 128 };

typedef struct SymbolSlot {
    uint64_t hash;
    Symbol *symbol;
} SymbolSlot;

static void grow(SymbolTable *table) {
    size_t capacity = table->capacity ? table->capacity * 2 : FIRST_CAPACITY;
    SymbolSlot *slots = memory_zeroed(capacity, sizeof *slots);
    for (size_t old = 0; old < table->capacity; old++) {
        if (!table->slots[old].symbol)
            continue;
        size_t index = table->slots[old].hash & (capacity - 1);
        while (slots[index].symbol)
            index = (index + 1) & (capacity - 1);
        slots[index] = table->slots[old];
    }
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
}

Symbol *symbol_intern(SymbolTable *table, const char *bytes, size_t length) {
    if (table->count * 2 >= table->capacity)
        grow(table);
    /* The seed is an address, so that no source text can be made to collide. */
    uint64_t hash = XXH3_64bits_withSeed(bytes, length, (uintptr_t)table);
    size_t index = hash & (table->capacity - 1);
    for (; table->slots[index].symbol; index = (index + 1) & (table->capacity - 1)) {
        Symbol *symbol = table->slots[index].symbol;
        if (table->slots[index].hash == hash && symbol->length == length &&
            memcmp(symbol->bytes, bytes, length) == 0)
            return symbol;
    }
    Symbol *symbol = arena_allocate(table->arena, offsetof(Symbol, bytes) + length + 1);
    symbol->length = (uint32_t)length;
    memcpy(symbol->bytes, bytes, length);
    table->slots[index] = (SymbolSlot){hash, symbol};
    table->count++;
    table->text_bytes += length + 1;
    return symbol;
}

Symbol *symbol_from_text(SymbolTable *table, const char *text) {
    return symbol_intern(table, text, strlen(text));
}

void symbol_table_release(SymbolTable *table) {
    free(table->slots);
    table->slots = NULL;
}
