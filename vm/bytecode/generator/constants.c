/* A function's constants, each stored once. Two are the same if their kinds and bits are: so 1 and
 * 1.0 stay apart, as do 0.0 and -0.0, and a string goes by the address of its one copy. */
#include "vm/bytecode/generator/generator.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Enough for most functions. */
enum { FIRST_SLOT_COUNT = 32 };

const char *compilation_keep(Compilation *compilation, Symbol *symbol) {
    if (!symbol->kept) {
        symbol->kept = memcpy(compilation->text_cursor, symbol->bytes, symbol->length + 1);
        compilation->text_cursor += symbol->length + 1;
    }
    return symbol->kept;
}

/* The slot that holds the constant, or else the free one where it belongs. */
static uint32_t *find_slot(const Generator *generator, const Constant *constant) {
    size_t index =
        XXH3_64bits_withSeed(&constant->integer, sizeof constant->integer, (uintptr_t)generator);
    for (;; index++) {
        uint32_t *slot = &generator->constant_slots[index & (generator->constant_slot_count - 1)];
        if (*slot == 0)
            return slot;
        const Constant *known = &generator->constants.items[*slot - 1];
        if (known->kind == constant->kind && known->integer == constant->integer)
            return slot;
    }
}

static void grow_slots(Generator *generator) {
    size_t count = generator->constant_slot_count;
    free(generator->constant_slots);
    generator->constant_slot_count = count ? count * 2 : FIRST_SLOT_COUNT;
    generator->constant_slots = memory_zeroed(generator->constant_slot_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < generator->constants.count; i++)
        *find_slot(generator, &generator->constants.items[i]) = i + 1;
}

static uint32_t intern(Generator *generator, Constant constant) {
    if (generator->constants.count >= generator->constant_slot_count / 2)
        grow_slots(generator);
    uint32_t *slot = find_slot(generator, &constant);
    if (*slot == 0) {
        VECTOR_PUSH(generator->constants, constant);
        *slot = generator->constants.count;
    }
    return *slot - 1;
}

uint32_t constant_of_string(Generator *generator, Symbol *string) {
    const char *bytes = compilation_keep(generator->compilation, string);
    return intern(generator,
                  (Constant){.kind = CONSTANT_STRING, .length = string->length, .bytes = bytes});
}

uint32_t constant_of_literal(Generator *generator, const Expression *literal) {
    if (literal->kind == EXPRESSION_STRING)
        return constant_of_string(generator, literal->string);
    if (literal->kind == EXPRESSION_FLOAT)
        return intern(generator, (Constant){.kind = CONSTANT_FLOAT, .number = literal->number});
    return intern(generator, (Constant){.kind = CONSTANT_INTEGER, .integer = literal->integer});
}
