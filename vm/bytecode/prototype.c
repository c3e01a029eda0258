/* The memory of prototypes: see chunk.h. */
#include "vm/bytecode/chunk.h"
#include "vm/runtime/audit.h"

#include <stdlib.h>

Chunk *chunk_new(const char *source) {
    Chunk *chunk = memory_zeroed(1, sizeof *chunk);
    atomic_init(&chunk->references, 1);
    chunk->source = memory_copy_text(source);
    source_short_name(source, chunk->short_source);
    return chunk;
}

void chunk_release(Chunk *chunk) {
    if (atomic_fetch_sub_explicit(&chunk->references, 1, memory_order_acq_rel) != 1)
        return;
    for (uint32_t i = 0; i < chunk->prototypes.count; i++) {
        Prototype *prototype = chunk->prototypes.items[i];
        free(prototype->feedback);
        free(prototype->saved);
        audit_free_all(prototype);
        free(prototype->waits);
        free(prototype);
    }
    for (uint32_t i = 0; i < chunk->blocks.count; i++)
        free(chunk->blocks.items[i]);
    free(chunk->prototypes.items);
    free(chunk->blocks.items);
    free(chunk->source);
    free(chunk);
}

Prototype *chunk_new_prototype(Chunk *chunk) {
    Prototype *prototype = memory_zeroed(1, sizeof *prototype);
    prototype->chunk = chunk;
    prototype->source = chunk->source;
    prototype->short_source = chunk->short_source;
    VECTOR_PUSH(chunk->prototypes, prototype);
    return prototype;
}

void *chunk_allocate(Chunk *chunk, size_t count, size_t size) {
    if (count == 0)
        return NULL;
    void *items = memory_zeroed(count, size);
    VECTOR_PUSH(chunk->blocks, items);
    return items;
}

void *chunk_adopt(Chunk *chunk, void *items, size_t count, size_t size) {
    if (!items)
        return NULL;
    items = memory_resize(items, count, size);
    VECTOR_PUSH(chunk->blocks, items);
    return items;
}

void prototype_retain(Prototype *prototype) {
    atomic_fetch_add_explicit(&prototype->chunk->references, 1, memory_order_relaxed);
}

void prototype_release(Prototype *prototype) {
    chunk_release(prototype->chunk);
}
