/* One function for each structure both writes and reads it, so that the two cannot disagree. */
#include "jit/cache/entry.h"

#include "jit/cache/folder.h"

#include <stdlib.h>

_Static_assert(
    sizeof(Unit) == 368 && sizeof(UnitExit) == 80 && sizeof(FrameMap) == 24,
    "a unit has changed: see that this file transfers what is new, and all it points to");

enum { GROUP_BYTES = 8 };

typedef struct Stream {
    bool is_reading;
    uint8_t *bytes;
    size_t position, capacity;
    Arena *arena; /* for what is read */
} Stream;

static uint8_t *make_room(Stream *stream, size_t size) {
    if (stream->position + size > stream->capacity) {
        stream->capacity = 2 * stream->position + size;
        stream->bytes = memory_resize(stream->bytes, stream->capacity, 1);
    }
    return stream->bytes + stream->position;
}

/* Each group of bytes becomes a mask of those that are not zero, followed by them. */
static void write_bytes(Stream *stream, const uint8_t *data, size_t size) {
    uint8_t *out = make_room(stream, size + size / GROUP_BYTES + 1);
    uint8_t *mask = NULL;
    for (size_t i = 0; i < size; i++) {
        if (i % GROUP_BYTES == 0)
            *(mask = out++) = 0;
        if (data[i]) {
            *mask |= (uint8_t)(1U << i % GROUP_BYTES);
            *out++ = data[i];
        }
    }
    stream->position = (size_t)(out - stream->bytes);
}

/* `data` starts as zeros. */
static void read_bytes(Stream *stream, uint8_t *data, size_t size) {
    const uint8_t *in = stream->bytes + stream->position;
    for (size_t group = 0; group < size; group += GROUP_BYTES)
        for (unsigned mask = *in++; mask; mask &= mask - 1)
            data[group + (size_t)__builtin_ctz(mask)] = *in++;
    stream->position = (size_t)(in - stream->bytes);
}

static void transfer(Stream *stream, void *data, size_t size) {
    if (stream->is_reading)
        read_bytes(stream, data, size);
    else
        write_bytes(stream, data, size);
}

#define TRANSFER(stream, field) transfer(stream, &(field), sizeof(field))

#define TRANSFER_VECTOR(stream, vector)                                                            \
    do {                                                                                           \
        TRANSFER(stream, (vector).count);                                                          \
        if ((stream)->is_reading) {                                                                \
            (vector).items = memory_zeroed((vector).count, sizeof *(vector).items);                \
            (vector).capacity = (vector).count;                                                    \
        }                                                                                          \
        transfer(stream, (vector).items, (vector).count * sizeof *(vector).items);                 \
    } while (0)

/* For what a structure points to, `offset` bytes into a block. Reading sets the pointer. */
static void transfer_block(Stream *stream, void *pointer, size_t offset, size_t size) {
    char **place = pointer;
    if (stream->is_reading)
        *place = (char *)arena_allocate(stream->arena, size) + offset;
    transfer(stream, *place - offset, size);
}

static void transfer_text(Stream *stream, const char **text) {
    size_t size = stream->is_reading || !*text ? 0 : strlen(*text) + 1;
    TRANSFER(stream, size);
    if (size)
        transfer_block(stream, text, 0, size);
}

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
