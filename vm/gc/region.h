/* Regions: the heap's memory from the system, handed out in runs of pages, and the mark bits.
 *
 * Every object starts in the first REGION_BYTES of a mapping aligned to that size, and such a
 * mapping starts with one mark bit per granule. So an address alone leads to its mark, and asking
 * whether an object is marked never touches the object. The bits of free pages are all clear. */
#ifndef TVM_VM_GC_REGION_H
#define TVM_VM_GC_REGION_H

#include "vm/gc/heap.h"

enum {
    PAGE_BYTES = 4096,
    REGION_BYTES = 2 << 20, /* one huge page */
    REGION_PAGES = REGION_BYTES / PAGE_BYTES,
    REGION_HEADER_PAGES = 5,
    /* A longer run gets a mapping of its own. */
    REGION_RUN_LIMIT = REGION_PAGES - REGION_HEADER_PAGES,
    REGION_RUN_ORDERS = 9, /* the bits in REGION_RUN_LIMIT */
    WORD_BITS = 64,
    MARK_WORD_SPAN = WORD_BITS * HEAP_GRANULE, /* the bytes whose marks share a word */
};

/* Empty when zeroed. */
typedef struct Regions {
    VECTOR(struct Region *) all;
    /* By the logarithm of a run's length: where the search for one starts. */
    uint32_t first_candidate[REGION_RUN_ORDERS];
    struct Region *reserve; /* held back for when the system has no more; or NULL */
} Regions;

ALWAYS_INLINE uint64_t *mark_word(const void *address) {
    size_t offset = (uintptr_t)address % REGION_BYTES;
    return (uint64_t *)((const char *)address - offset) + offset / MARK_WORD_SPAN;
}

ALWAYS_INLINE uint64_t mark_bit(const void *address) {
    return (uint64_t)1 << ((uintptr_t)address / HEAP_GRANULE % WORD_BITS);
}

ALWAYS_INLINE bool mark_is_set(const void *address) {
    return (*mark_word(address) & mark_bit(address)) != 0;
}

ALWAYS_INLINE void mark_set(const void *address) {
    *mark_word(address) |= mark_bit(address);
}

/* The first free run, so that the same memory is used again while it is still in the cache. NULL if
 * that needs a new mapping and the system would not have `spare_bytes` left after it. Only the
 * first page of a run past REGION_RUN_LIMIT has marks. */
char *regions_take(Regions *regions, size_t pages, size_t spare_bytes);

/* Puts the reserve to use, if there is one. */
bool regions_spend_reserve(Regions *regions);
size_t regions_free_bytes(const Regions *regions);
void regions_give_back(Regions *regions, char *start, size_t pages);

/* Returns empty regions to the system until at most `spare_bytes` are free. */
void regions_trim(Regions *regions, size_t spare_bytes);
void regions_close(Regions *regions);

/* Whole pages of zeroed memory, huge ones if it is large enough; or NULL. */
void *mapping_new(size_t bytes);
void mapping_free(void *mapping, size_t bytes);

/* Whether the system would grant that much now; and whether malloc could then still have more. */
bool mapping_is_available(size_t bytes);
bool mapping_leaves_spare(size_t bytes, size_t spare_bytes);

#endif
