/* What every file needs: the standard integer types, branch hints, and plain C memory. */
#ifndef TVM_VM_BASE_H
#define TVM_VM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Vm Vm;

/* Memory for tvm's own bookkeeping. These never return NULL: without such memory tvm says so and
 * exits. So where a script decides the size, ask heap_has_room first. Release it with free(). */
void *memory_zeroed(size_t count, size_t size);
void *memory_resize(void *block, size_t count, size_t size);
char *memory_copy_text(const char *text);

/* A growing array of `Type`, empty when zeroed. Release it with free(vector.items). */
#define VECTOR(Type)                                                                               \
    struct {                                                                                       \
        Type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

/* Doubles `*capacity` and resizes `items` to match. */
void *memory_grow(void *items, uint32_t *capacity, size_t size);

// NOLINTBEGIN(bugprone-sizeof-expression): the items may well be pointers
#define VECTOR_PUSH(vector, ...)                                                                   \
    do {                                                                                           \
        if ((vector).count == (vector).capacity)                                                   \
            (vector).items =                                                                       \
                memory_grow((vector).items, &(vector).capacity, sizeof *(vector).items);           \
        (vector).items[(vector).count] = (__VA_ARGS__);                                            \
        (vector).count++;                                                                          \
    } while (0)
// NOLINTEND(bugprone-sizeof-expression)

/* Memory that is released all at once, for trees and graphs. Empty when zeroed. */
typedef struct Arena {
    struct ArenaChunk *chunks;
    char *cursor, *limit;
    size_t bytes; /* taken from malloc */
} Arena;

/* Zeroed, and aligned for pointers and doubles. */
void *arena_allocate(Arena *arena, size_t size);
void arena_release(Arena *arena);

/* Lets code that knows no state ask whether it may hold `bytes` in all. */
typedef struct Allowance {
    bool (*covers)(Vm *vm, size_t bytes);
    Vm *vm;
} Allowance;

/* Writes all of it, or is false with the reason in errno. Past the limit on a file's size it fails,
 * where write would end the process. */
bool descriptor_write(int file, const void *bytes, size_t size);

/* Seconds on the monotonic clock. */
double clock_seconds(void);

#endif
