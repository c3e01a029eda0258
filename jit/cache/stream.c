#include "jit/cache/stream.h"

#include <string.h>

enum { GROUP_BYTES = 8 };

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

static void read_bytes(Stream *stream, uint8_t *data, size_t size) {
    const uint8_t *in = stream->bytes + stream->position;
    for (size_t group = 0; group < size; group += GROUP_BYTES)
        for (unsigned mask = *in++; mask; mask &= mask - 1)
            data[group + (size_t)__builtin_ctz(mask)] = *in++;
    stream->position = (size_t)(in - stream->bytes);
}

void transfer(Stream *stream, void *data, size_t size) {
    if (stream->is_reading)
        read_bytes(stream, data, size);
    else
        write_bytes(stream, data, size);
}

void transfer_block(Stream *stream, void *pointer, size_t offset, size_t size) {
    char **place = pointer;
    if (stream->is_reading)
        *place = (char *)arena_allocate(stream->arena, size) + offset;
    transfer(stream, *place - offset, size);
}

void transfer_text(Stream *stream, const char **text) {
    size_t size = stream->is_reading || !*text ? 0 : strlen(*text) + 1;
    TRANSFER(stream, size);
    if (size)
        transfer_block(stream, text, 0, size);
}
