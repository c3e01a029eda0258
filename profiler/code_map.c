/* Looking up addresses: see code_map.h. */
#include "profiler/code_map.h"

static bool is_in_stub(const CodeMap *map, uintptr_t address) {
    return address >= map->stub_start && address < map->stub_end;
}

static const CodeMap *find_owner(const CodeMap *map, uintptr_t address) {
    while (map && (address < map->start || address >= map->end) && !is_in_stub(map, address))
        map = map->older;
    return map;
}

const CodeMap *code_map_find(const CodeMap *newest, uintptr_t address) {
    const CodeMap *map = find_owner(newest, address);
    return map && !is_in_stub(map, address) ? map : NULL;
}

bool code_map_is_stub(const CodeMap *newest, uintptr_t address) {
    const CodeMap *map = find_owner(newest, address);
    return map && is_in_stub(map, address);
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
