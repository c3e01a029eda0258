/* Mapping regions, and finding runs of free pages in them. */
#include "vm/gc/region.h"

#include "vm/sanitizer.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    /* The first region has small pages, so that a short script touches little memory. A fault costs
     * as much as clearing a sixtieth of a huge page, so it pays to leave that region early. */
    FIRST_REGION_PAGES = 256,
    CONTIGUOUS_DIVISOR = 4,
};

typedef struct Region {
    uint64_t marks[REGION_BYTES / MARK_WORD_SPAN];
    uint64_t free_pages[REGION_PAGES / WORD_BITS];
    size_t free_count;
    bool is_borrowed; /* from malloc */
} Region;

_Static_assert(sizeof(Region) <= (size_t)REGION_HEADER_PAGES * PAGE_BYTES, "the header must fit");

static char *map(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static char *map_aligned(size_t bytes) {
    size_t slack = REGION_BYTES - PAGE_BYTES;
    char *start = map(bytes + slack);
    if (!start)
        return NULL;
    size_t before = -(uintptr_t)start % REGION_BYTES;
    if (before > 0)
        munmap(start, before);
    if (before < slack)
        munmap(start + before + bytes, slack - before);
    return start + before;
}

void *mapping_new(size_t bytes) {
    char *start = bytes < REGION_BYTES ? map(bytes) : map_aligned(bytes);
    if (!start)
        return NULL;
    if (bytes >= REGION_BYTES)
        madvise(start, bytes, MADV_HUGEPAGE);
    sanitizer_note_mapped(start, bytes);
    return start;
}

void mapping_free(void *mapping, size_t bytes) {
    sanitizer_note_unmapped(mapping, bytes);
    munmap(mapping, bytes);
}

bool mapping_is_available(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start != MAP_FAILED && munmap(start, bytes) == 0;
}

bool mapping_leaves_spare(size_t bytes, size_t spare_bytes) {
    if (mapping_is_available(bytes + spare_bytes))
        return true;
    /* What malloc has free is spare too, though not in one piece as the collector's lists need it.
     */
    malloc_trim(0);
    size_t idle = mallinfo2().fordblks;
    size_t least = spare_bytes / CONTIGUOUS_DIVISOR;
    return mapping_is_available(bytes + (idle + least < spare_bytes ? spare_bytes - idle : least));
}

static void flip_pages(Region *region, size_t first, size_t count) {
    for (size_t page = first; page < first + count; page++)
        region->free_pages[page / WORD_BITS] ^= (uint64_t)1 << (page % WORD_BITS);
}

static void free_pages(Region *region, size_t first, size_t count) {
    flip_pages(region, first, count);
    region->free_count += count;
    sanitizer_forbid((char *)region + first * PAGE_BYTES, count * PAGE_BYTES);
}

/* The first page from `page` on that is free, or that is not; REGION_PAGES if there is none. */
static size_t next_page(const Region *region, size_t page, bool is_free) {
    while (page < REGION_PAGES) {
        uint64_t word = region->free_pages[page / WORD_BITS];
        uint64_t matches = (is_free ? word : ~word) >> (page % WORD_BITS);
        if (matches)
            return page + (size_t)__builtin_ctzll(matches);
        page += WORD_BITS - page % WORD_BITS;
    }
    return REGION_PAGES;
}

static char *take_from(Region *region, size_t pages) {
    if (region->free_count < pages)
        return NULL;
    for (size_t end = 0; end < REGION_PAGES;) {
        size_t first = next_page(region, end, true);
        end = next_page(region, first, false);
        if (end - first >= pages) {
            flip_pages(region, first, pages);
            region->free_count -= pages;
            return (char *)region + first * PAGE_BYTES;
        }
    }
    return NULL;
}

/* malloc can return only the top of its memory to the system. If a script has freed much code, all
 * the address space that is left may be below that. */
static Region *borrow_from_malloc(size_t bytes, size_t spare_bytes) {
    void *block = NULL;
    struct mallinfo2 before = mallinfo2();
    if (before.fordblks < bytes + spare_bytes || posix_memalign(&block, REGION_BYTES, bytes))
        return NULL;
    struct mallinfo2 after = mallinfo2();
    if (after.arena + after.hblkhd > before.arena + before.hblkhd) { /* it took from the system */
        free(block);
        return NULL;
    }
    Region *region = memset(block, 0, sizeof *region);
    region->is_borrowed = true;
    return region;
}

static Region *region_new(size_t bytes, size_t spare_bytes) {
    return mapping_leaves_spare(bytes, spare_bytes) ? mapping_new(bytes)
                                                    : borrow_from_malloc(bytes, spare_bytes);
}

static void region_free(Region *region, size_t bytes) {
    if (region->is_borrowed)
        free(region);
    else
        mapping_free(region, bytes);
}

static bool add_region(Regions *regions, size_t spare_bytes) {
    bool is_first = regions->all.count == 0;
    Region *region =
        is_first ? (Region *)map_aligned(REGION_BYTES) : region_new(REGION_BYTES, spare_bytes);
    if (!region)
        return false;
    if (is_first)
        sanitizer_note_mapped(region, REGION_BYTES);
    else if (!regions->reserve)
        regions->reserve = mapping_new(REGION_BYTES); /* untouched, it costs only addresses */
    free_pages(region, REGION_HEADER_PAGES, is_first ? FIRST_REGION_PAGES : REGION_RUN_LIMIT);
    VECTOR_PUSH(regions->all, region);
    return true;
}

char *regions_take(Regions *regions, size_t pages, size_t spare_bytes) {
    if (pages > REGION_RUN_LIMIT) {
        /* It starts as a region does, for the sake of its mark. */
        char *start = (char *)region_new((pages + REGION_HEADER_PAGES) * PAGE_BYTES, spare_bytes);
        return start ? start + (size_t)REGION_HEADER_PAGES * PAGE_BYTES : NULL;
    }
    uint32_t *candidate = &regions->first_candidate[WORD_BITS - 1 - __builtin_clzll(pages)];
    for (;; ++*candidate) {
        if (*candidate == regions->all.count && !add_region(regions, spare_bytes))
            return NULL;
        char *start = take_from(regions->all.items[*candidate], pages);
        if (start)
            return start;
    }
}

bool regions_spend_reserve(Regions *regions) {
    Region *region = regions->reserve;
    if (!region)
        return false;
    if (region->free_count == 0)
        free_pages(region, REGION_HEADER_PAGES, REGION_RUN_LIMIT);
    VECTOR_PUSH(regions->all, region);
    regions->reserve = NULL;
    return true;
}

size_t regions_free_bytes(const Regions *regions) {
    size_t pages = 0;
    for (uint32_t i = 0; i < regions->all.count; i++)
        pages += regions->all.items[i]->free_count;
    return pages * PAGE_BYTES;
}

static void restart_searches(Regions *regions) {
    memset(regions->first_candidate, 0, sizeof regions->first_candidate);
}

void regions_give_back(Regions *regions, char *start, size_t pages) {
    size_t offset = (uintptr_t)start % REGION_BYTES;
    if (pages > REGION_RUN_LIMIT) {
        region_free((Region *)(start - offset), offset + pages * PAGE_BYTES);
        return;
    }
    free_pages((Region *)(start - offset), offset / PAGE_BYTES, pages);
    restart_searches(regions);
}

void regions_trim(Regions *regions, size_t spare_bytes) {
    size_t free_bytes = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < regions->all.count; i++) {
        Region *region = regions->all.items[i];
        if (region->free_count == REGION_RUN_LIMIT && !regions->reserve) {
            regions->reserve = region;
        } else if (region->free_count == REGION_RUN_LIMIT && free_bytes >= spare_bytes) {
            region_free(region, REGION_BYTES);
        } else {
            free_bytes += region->free_count * PAGE_BYTES;
            regions->all.items[kept++] = region;
        }
    }
    regions->all.count = kept;
    restart_searches(regions);
}

void regions_close(Regions *regions) {
    if (regions->reserve)
        region_free(regions->reserve, REGION_BYTES);
    for (uint32_t i = 0; i < regions->all.count; i++)
        region_free(regions->all.items[i], REGION_BYTES);
    free(regions->all.items);
}
