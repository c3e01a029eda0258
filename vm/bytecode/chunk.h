/* A Chunk owns the prototypes that were compiled or loaded together, and all that they point to.
 * They are freed together, when the last reference to any of them goes. */
#ifndef TVM_VM_BYTECODE_CHUNK_H
#define TVM_VM_BYTECODE_CHUNK_H

#include "vm/bytecode/prototype.h"

#include <stdatomic.h>

typedef struct Chunk {
    atomic_size_t references;
    uint64_t file_hash; /* zero unless it was loaded from a file: see thread/files.h */
    uint64_t cache_key; /* the code cache's; zero until that has looked for the chunk */
    char *source;
    char short_source[SOURCE_SHORT_NAME_SIZE];
    VECTOR(Prototype *) prototypes; /* each before its children, in the order of the source */
    Arena arena;
    VECTOR(void *) blocks; /* the large arrays */
    size_t block_bytes;
    struct Program *program;   /* the predictor's view of the other chunks, or NULL */
    const struct Judge *judge; /* what predicts its branches; NULL for the built-in model */
    struct Outline *outline;   /* one block from malloc, which the predictor makes on demand */
} Chunk;

/* With one reference. */
Chunk *chunk_new(const char *source);
void chunk_release(Chunk *chunk);

/* The memory that it holds, without counters. */
size_t chunk_bytes(const Chunk *chunk);

/* Both are zeroed. An array of no items is NULL. */
Prototype *chunk_new_prototype(Chunk *chunk);
void *chunk_allocate(Chunk *chunk, size_t count, size_t size);

/* Takes over an array from malloc, and trims it to `count` items. */
void *chunk_adopt(Chunk *chunk, void *items, size_t count, size_t size);

/* Works out what follows from the finished code: site numbers, hashes and identities. */
void chunk_seal(Chunk *chunk);

#endif
