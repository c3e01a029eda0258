/* Names for functions and sites that stay the same from run to run, and through edits elsewhere.
 *
 * A hash covers all that compiled code can depend on, and nothing else. Where a function finds its
 * upvalues matters only to the code that makes its closures, so that goes into the hash of the
 * enclosing function: a new local there does not disturb the functions inside. */
#include "vm/bytecode/chunk.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t length) {
    return XXH3_64bits_withSeed(bytes, length, hash);
}

static uint64_t mix_pair(uint64_t hash, uint64_t first, uint64_t second) {
    return mix_bytes(hash, (uint64_t[]){first, second}, sizeof(uint64_t[2]));
}

static uint64_t mix_constant(uint64_t hash, const Constant *constant) {
    if (constant->kind == CONSTANT_STRING)
        return mix_pair(hash, constant->kind, mix_bytes(0, constant->bytes, constant->length));
    return mix_pair(hash, constant->kind, (uint64_t)constant->integer);
}

static uint64_t mix_captures(uint64_t hash, const Prototype *child) {
    for (uint32_t i = 0; i < child->upvalue_count; i++) {
        const UpvalueInfo *upvalue = &child->upvalues[i];
        hash = mix_pair(hash, upvalue->index, upvalue->from_slot + 2U * upvalue->is_immutable);
    }
    return mix_pair(hash, child->upvalue_count, 0);
}

static uint64_t hash_prototype(const Prototype *prototype) {
    uint64_t hash = mix_bytes(0, prototype->code, prototype->length * sizeof(Instruction));
    hash = mix_pair(hash, prototype->parameter_count, prototype->is_vararg);
    for (uint32_t i = 0; i < prototype->constant_count; i++)
        hash = mix_constant(hash, &prototype->constants[i]);
    for (uint32_t i = 0; i < prototype->template_count; i++) {
        const TableTemplate *template = &prototype->templates[i];
        hash = mix_pair(hash, template->expected_fields,
                        mix_bytes(0, template->keys, template->count * sizeof *template->keys));
    }
    for (uint32_t i = 0; i < prototype->upvalue_count; i++)
        hash = mix_pair(hash, i, prototype->upvalues[i].is_immutable);
    for (uint32_t i = 0; i < prototype->child_count; i++)
        hash = mix_captures(hash, prototype->children[i]);
    return hash;
}

static void number_sites(Prototype *prototype) {
    uint32_t *site_of = chunk_allocate(prototype->chunk, prototype->length, sizeof *site_of);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        bool is_site = opcode_info[prototype->code[pc].opcode].site != SITE_NONE;
        site_of[pc] = is_site ? prototype->site_count++ : NO_SITE;
    }
    prototype->site_of = site_of;
}

/* A file keeps its identity when it moves to another directory. */
static uint64_t hash_module_name(const char *source) {
    const char *name = source;
    if (source[0] == '@')
        name = (strrchr(source, '/') ? strrchr(source, '/') : source) + 1;
    return mix_bytes(0, name, strlen(name));
}

typedef struct Ranked {
    uint64_t hash;
    uint32_t order;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left;
    const Ranked *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void chunk_seal(Chunk *chunk) {
    uint32_t count = chunk->prototypes.count;
    Ranked *ranked = memory_zeroed(count, sizeof *ranked);
    for (uint32_t i = 0; i < count; i++) {
        Prototype *prototype = chunk->prototypes.items[i];
        number_sites(prototype);
        prototype->hash = hash_prototype(prototype);
        ranked[i] = (Ranked){prototype->hash, i};
    }

    /* Sorting brings twins together, in the order of the source. */
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    uint64_t module = hash_module_name(chunk->source);
    uint64_t ordinal = 0;
    for (uint32_t i = 0; i < count; i++) {
        ordinal = i > 0 && ranked[i].hash == ranked[i - 1].hash ? ordinal + 1 : 0;
        chunk->prototypes.items[ranked[i].order]->identity =
            mix_pair(module, ranked[i].hash, ordinal);
    }
    free(ranked);
}
