/* A buffer's storage is a long string that nobody else has seen, so that a buffer that was sized
 * exactly becomes its own result without a copy. */
#include "vm/library/buffer.h"

#include "vm/runtime/call.h"
#include "vm/runtime/error.h"

#include <stdio.h>

void buffer_start_rooted(Buffer *buffer, Vm *vm) {
    buffer_start(buffer, vm);
    buffer->root = vm_push(vm, VALUE_NIL);
}

void buffer_grow(Buffer *buffer, size_t more) {
    size_t length = buffer_length(buffer);
    if (more > STRING_LENGTH_LIMIT - length)
        vm_error(buffer->vm, "resulting string too large");
    size_t capacity = 2 * (size_t)(buffer->limit - buffer->start);
    if (capacity < length + more)
        capacity = length + more;
    if (capacity > STRING_LENGTH_LIMIT)
        capacity = STRING_LENGTH_LIMIT;

    String *storage = string_new_long(buffer->vm, capacity);
    memcpy(storage->bytes, buffer->start, length);
    buffer->start = storage->bytes;
    buffer->cursor = storage->bytes + length;
    buffer->limit = storage->bytes + capacity;
    if (buffer->root)
        *buffer->root = value_from_object(storage);
}

void buffer_add_repeated(Buffer *buffer, char byte, size_t count) {
    memset(buffer_reserve(buffer, count), byte, count);
    buffer->cursor += count;
}

void buffer_add_format(Buffer *buffer, const char *format, ...) {
    for (;;) {
        size_t room = (size_t)(buffer->limit - buffer->cursor);
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(buffer->cursor, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->cursor += length;
            return;
        }
        buffer_grow(buffer, length + 1);
    }
}

Value buffer_finish(Buffer *buffer) {
    if (buffer->cursor == buffer->limit && buffer->start != buffer->first)
        return value_from_object(buffer->start - offsetof(String, bytes));
    return value_from_bytes(buffer->vm, buffer->start, buffer_length(buffer));
}
