#include "vm/base.h"

#include "vm/sanitizer.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_VECTOR_CAPACITY = 8,
    /* An arena grows by half between these sizes of chunk. The first is one that malloc caches. */
    SMALLEST_ARENA_CHUNK = 1016,
    LARGEST_ARENA_CHUNK = 64 * 1024,
    /* malloc keeps freed chunks, which large vectors and the heap cannot use. */
    TRIMMED_ARENA_BYTES = 4 << 20,
};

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

static char *add_chunk(Arena *arena, size_t bytes) {
    struct ArenaChunk *chunk = or_exit(malloc(sizeof *chunk + bytes));
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    arena->bytes += bytes;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t size) {
    if (SANITIZED || size > LARGEST_ARENA_CHUNK / 4)
        return memset(add_chunk(arena, size), 0, size);
    size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    if (!arena->cursor || size > (size_t)(arena->limit - arena->cursor)) {
        size_t bytes =
            arena->bytes / 2 < LARGEST_ARENA_CHUNK ? arena->bytes / 2 : LARGEST_ARENA_CHUNK;
        bytes = bytes > SMALLEST_ARENA_CHUNK ? bytes : SMALLEST_ARENA_CHUNK;
        bytes = bytes > size ? bytes : size;
        arena->cursor = add_chunk(arena, bytes);
        arena->limit = arena->cursor + bytes;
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
    if (arena->bytes > TRIMMED_ARENA_BYTES)
        malloc_trim(0);
    *arena = (Arena){0};
}

bool descriptor_write(int file, const void *bytes, size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (rlim_t)lseek(file, 0, SEEK_CUR) + size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    errno = ENOSPC; /* the reason for a short count */
    return write(file, bytes, size) == (ssize_t)size;
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
