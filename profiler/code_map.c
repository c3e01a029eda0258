/* Looking up addresses: see code_map.h. */
#include "profiler/code_map.h"

#include <stdlib.h>

/* Reserved at once, so that spans never move. Time in any further code goes to its callers. */
enum { SPAN_LIMIT = 1 << 20 };

typedef struct CodeSpan {
    uintptr_t start, end;
    const CodeMap *map; /* NULL for a stub */
} CodeSpan;

/* The linker's bounds of tvm's own code. */
extern const char __ehdr_start[], etext[]; // NOLINT(bugprone-reserved-identifier)

/* The newest comes first, since addresses are used again. */
static const CodeSpan *find_span(const CodeIndex *index, uintptr_t address) {
    if (address >= (uintptr_t)__ehdr_start && address < (uintptr_t)etext)
        return NULL;
    for (uint32_t i = __atomic_load_n(&index->count, __ATOMIC_ACQUIRE); i > 0; i--)
        if (address >= index->spans[i - 1].start && address < index->spans[i - 1].end)
            return &index->spans[i - 1];
    return NULL;
}

static void add_span(CodeIndex *index, CodeSpan span) {
    index->spans[index->count] = span;
    __atomic_store_n(&index->count, index->count + 1, __ATOMIC_RELEASE);
}

void code_index_add(CodeIndex *index, CodeMap *map) {
    if (!index->spans)
        index->spans = memory_zeroed(SPAN_LIMIT, sizeof(CodeSpan));
    if (index->count + 2 > SPAN_LIMIT) {
        free(map->positions);
        free(map);
        return;
    }
    if (map->stub_start)
        add_span(index, (CodeSpan){map->stub_start, map->stub_end, NULL});
    add_span(index, (CodeSpan){map->start, map->end, map});
}

const CodeMap *code_index_find(const CodeIndex *index, uintptr_t address) {
    const CodeSpan *span = find_span(index, address);
    return span ? span->map : NULL;
}

bool code_index_has_stub(const CodeIndex *index, uintptr_t address) {
    const CodeSpan *span = find_span(index, address);
    return span && !span->map;
}

const CodePosition *code_map_position(const CodeMap *map, uintptr_t address) {
    uint32_t low = 0;
    for (uint32_t high = map->range_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (map->ranges[middle].offset <= address - map->start)
            low = middle;
        else
            high = middle;
    }
    return &map->positions[map->range_count ? map->ranges[low].position : 0];
}
