/* The memory of prototypes: see chunk.h. */
#include "vm/bytecode/chunk.h"
#include "vm/runtime/audit.h"

#include <stdlib.h>
#include <string.h>

/* An array up to this size goes in the arena, so that a small chunk is only a few blocks. */
enum { SMALL_ARRAY_BYTES = 512 };

Chunk *chunk_new(const char *source) {
    Chunk *chunk = memory_zeroed(1, sizeof *chunk);
    atomic_init(&chunk->references, 1);
    size_t size = strlen(source) + 1;
    chunk->source = memcpy(chunk_allocate(chunk, size, 1), source, size);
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
    }
    for (uint32_t i = 0; i < chunk->blocks.count; i++)
        free(chunk->blocks.items[i]);
    free(chunk->prototypes.items);
    free(chunk->blocks.items);
    free(chunk->outline);
    arena_release(&chunk->arena);
    free(chunk);
}

size_t chunk_bytes(const Chunk *chunk) {
    return sizeof *chunk + chunk->arena.bytes + chunk->block_bytes;
}

Prototype *chunk_new_prototype(Chunk *chunk) {
    Prototype *prototype = arena_allocate(&chunk->arena, sizeof *prototype);
    prototype->chunk = chunk;
    prototype->source = chunk->source;
    prototype->short_source = chunk->short_source;
    VECTOR_PUSH(chunk->prototypes, prototype);
    return prototype;
}

void *chunk_allocate(Chunk *chunk, size_t count, size_t size) {
    if (count == 0)
        return NULL;
    if (count * size <= SMALL_ARRAY_BYTES)
        return arena_allocate(&chunk->arena, count * size);
    return chunk_adopt(chunk, memory_zeroed(count, size), count, size);
}

void *chunk_adopt(Chunk *chunk, void *items, size_t count, size_t size) {
    if (!items)
        return NULL;
    if (count * size <= SMALL_ARRAY_BYTES) {
        void *copy = memcpy(arena_allocate(&chunk->arena, count * size), items, count * size);
        free(items);
        return copy;
    }
    items = memory_resize(items, count, size);
    chunk->block_bytes += count * size;
    VECTOR_PUSH(chunk->blocks, items);
    return items;
}

void prototype_retain(Prototype *prototype) {
    atomic_fetch_add_explicit(&prototype->chunk->references, 1, memory_order_relaxed);
}

void prototype_release(Prototype *prototype) {
    chunk_release(prototype->chunk);
}
