#include "vm/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ARENA_CHUNK_BYTES = 32 * 1024, FIRST_VECTOR_CAPACITY = 8 };

struct ArenaChunk {
    struct ArenaChunk *previous;
    char bytes[];
};

static void *or_exit(void *block) {
    if (!block) {
        fputs("tvm: not enough memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return block;
}

void *memory_zeroed(size_t count, size_t size) {
    return or_exit(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t count, size_t size) {
    return or_exit(reallocarray(block, count ? count : 1, size));
}

char *memory_copy_text(const char *text) {
    return or_exit(strdup(text));
}

void *memory_grow(void *items, uint32_t *capacity, size_t size) {
    *capacity = *capacity ? *capacity * 2 : FIRST_VECTOR_CAPACITY;
    return memory_resize(items, *capacity, size);
}

void *arena_allocate(Arena *arena, size_t size) {
    size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    if (!arena->chunks || size > (size_t)(arena->limit - arena->cursor)) {
        size_t bytes = size > ARENA_CHUNK_BYTES ? size : ARENA_CHUNK_BYTES;
        struct ArenaChunk *chunk = or_exit(malloc(sizeof *chunk + bytes));
        chunk->previous = arena->chunks;
        *arena = (Arena){chunk, chunk->bytes, chunk->bytes + bytes};
    }
    arena->cursor += size;
    return memset(arena->cursor - size, 0, size);
}

void arena_release(Arena *arena) {
    while (arena->chunks) {
        struct ArenaChunk *previous = arena->chunks->previous;
        free(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (Arena){0};
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
