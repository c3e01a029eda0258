#include "jit/cache/entry.h"

#include "jit/cache/folder.h"
#include "jit/cache/stream.h"

#include <stdlib.h>

_Static_assert(
    sizeof(Unit) == 368 && sizeof(UnitExit) == 80 && sizeof(FrameMap) == 24,
    "a unit has changed: see that this file transfers what is new, and all it points to");

static void transfer_map(Stream *stream, FrameMap *map) {
    transfer_block(stream, &map->frames, 0, map->frame_count * sizeof(InlineFrame));
    transfer_block(stream, &map->slots, FRAME_HEADER * sizeof(SlotSource),
                   (size_t)(FRAME_HEADER + map->top) * sizeof(SlotSource));
}

static void transfer_unit(Stream *stream, Unit *unit) {
    stream->arena = &unit->arena;
    TRANSFER(stream, unit->identity);
    TRANSFER(stream, unit->header);
    TRANSFER(stream, unit->frame_size);
    TRANSFER(stream, unit->inlined_count);
    TRANSFER(stream, unit->code.name);
    TRANSFER(stream, unit->generation);
    TRANSFER(stream, unit->is_outgrown);
    TRANSFER(stream, unit->last_use);
    TRANSFER_VECTOR(stream, unit->manifest.entries);
    TRANSFER_VECTOR(stream, unit->positions);
    TRANSFER_VECTOR(stream, unit->lessons);
    TRANSFER_VECTOR(stream, unit->sightings);
    TRANSFER_VECTOR(stream, unit->sites);
    for (uint32_t i = 0; i < unit->sites.count; i++)
        transfer_map(stream, &unit->sites.items[i]);
    TRANSFER_VECTOR(stream, unit->exits);
    for (uint32_t i = 0; i < unit->exits.count; i++) {
        UnitExit *exit = &unit->exits.items[i];
        transfer_map(stream, &exit->map);
        transfer_text(stream, &exit->cause.reason);
        if (exit->store_count)
            transfer_block(stream, &exit->stores, 0, exit->store_count * sizeof(SunkStore));
    }
}

/* Before each unit stands the number of its library, from 1, and the library itself if it is new. A
 * zero ends the units. */

typedef VECTOR(Library *) Libraries;

static void write_unit(Stream *stream, Libraries *libraries, Unit *unit) {
    Library *library = unit->library;
    uint32_t number = 1;
    while (number <= libraries->count && libraries->items[number - 1] != library)
        number++;
    TRANSFER(stream, number);
    if (number > libraries->count) {
        VECTOR_PUSH(*libraries, library);
        TRANSFER_VECTOR(stream, library->object);
    }
    transfer_unit(stream, unit);
}

static Unit *read_unit(Stream *stream, Libraries *libraries) {
    uint32_t number = 0;
    TRANSFER(stream, number);
    if (number == 0)
        return NULL;
    while (number > libraries->count) {
        Library *library = memory_zeroed(1, sizeof *library);
        TRANSFER_VECTOR(stream, library->object);
        VECTOR_PUSH(*libraries, library);
    }
    Unit *unit = unit_retain(memory_zeroed(1, sizeof *unit));
    transfer_unit(stream, unit);
    unit_set_library(unit, libraries->items[number - 1]);
    unit->is_from_cache = true;
    return unit;
}

CacheEntry entry_read(const char *folder, uint64_t key) {
    CacheEntry entry = {0};
    Stream stream = {.is_reading = true};
    stream.bytes = (uint8_t *)folder_read(folder, key, &stream.capacity);
    if (!stream.bytes)
        return entry;
    TRANSFER_VECTOR(&stream, entry.unfinished);
    Libraries libraries = {0};
    for (Unit *unit; (unit = read_unit(&stream, &libraries));)
        VECTOR_PUSH(entry.units, unit);
    free(libraries.items);
    free(stream.bytes);
    return entry;
}

bool entry_write(const char *folder, uint64_t key, CacheEntry *entry) {
    Stream stream = {0};
    TRANSFER_VECTOR(&stream, entry->unfinished);
    Libraries libraries = {0};
    for (uint32_t i = 0; i < entry->units.count; i++) {
        size_t start = stream.position;
        write_unit(&stream, &libraries, entry->units.items[i]);
        if (stream.position >= FOLDER_ENTRY_BYTE_LIMIT) {
            stream.position = start;
            break;
        }
    }
    TRANSFER(&stream, (uint32_t){0});
    bool written = folder_write(folder, key, (const char *)stream.bytes, stream.position);
    free(libraries.items);
    free(stream.bytes);
    return written;
}

void entry_free(CacheEntry *entry) {
    for (uint32_t i = 0; i < entry->units.count; i++)
        unit_release(entry->units.items[i]);
    free(entry->units.items);
    free(entry->unfinished.items);
}
