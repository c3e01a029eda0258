/* Building a string piece by piece.
 *
 * A buffer starts in an array on the C stack and grows into heap objects, so an error can abandon
 * it at any point. Since allocation never collects, it needs a root only if Lua code runs while it
 * is being filled. */
#ifndef TVM_VM_LIBRARY_BUFFER_H
#define TVM_VM_LIBRARY_BUFFER_H

#include "vm/runtime/number.h"
#include "vm/vm.h"

/* Holds most results, and 200 nested natives with one each still fit a coroutine's native stack. */
enum { BUFFER_FIRST_BYTES = 512 };

typedef struct Buffer {
    char *cursor, *limit, *start;
    Vm *vm;
    Value *root; /* the stack slot that keeps the storage alive, or NULL */
    char first[BUFFER_FIRST_BYTES];
} Buffer;

ALWAYS_INLINE void buffer_start(Buffer *buffer, Vm *vm) {
    buffer->start = buffer->cursor = buffer->first;
    buffer->limit = buffer->first + sizeof buffer->first;
    buffer->vm = vm;
    buffer->root = NULL;
}

/* Pushes a slot, so that the buffer survives calls into Lua. */
void buffer_start_rooted(Buffer *buffer, Vm *vm);

void buffer_grow(Buffer *buffer, size_t more);

ALWAYS_INLINE size_t buffer_length(const Buffer *buffer) {
    return (size_t)(buffer->cursor - buffer->start);
}

/* Returns the cursor, with room for `length` bytes after it. The caller advances it. */
ALWAYS_INLINE char *buffer_reserve(Buffer *buffer, size_t length) {
    if (UNLIKELY(length > (size_t)(buffer->limit - buffer->cursor)))
        buffer_grow(buffer, length);
    return buffer->cursor;
}

/* Most pieces are a few bytes long, and two overlapping moves beat a call of memcpy for those. */
ALWAYS_INLINE void bytes_copy(char *to, const char *from, size_t length) {
    if (length > 16) {
        memcpy(to, from, length);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length > 0) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

ALWAYS_INLINE void buffer_add(Buffer *buffer, const char *bytes, size_t length) {
    char *to = buffer_reserve(buffer, length);
    buffer->cursor = to + length;
    bytes_copy(to, bytes, length);
}

ALWAYS_INLINE void buffer_add_byte(Buffer *buffer, char byte) {
    char *to = buffer_reserve(buffer, 1);
    buffer->cursor = to + 1;
    *to = byte;
}

ALWAYS_INLINE void buffer_add_string(Buffer *buffer, const String *string) {
    buffer_add(buffer, string->bytes, string->length);
}

static inline void buffer_add_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_repeated(Buffer *buffer, char byte, size_t count);
void buffer_add_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* As tostring writes a number. Returns the length. */
ALWAYS_INLINE size_t number_value_format(Value number, char text[NUMBER_TEXT_SIZE]) {
    return value_is_float(number) ? float_format(value_as_float(number), text)
                                  : integer_format(value_as_integer(number), text);
}

/* Adds a string, or a number as its text. False for any other value. */
ALWAYS_INLINE bool buffer_add_value(Buffer *buffer, Value value) {
    if (LIKELY(value_is(value, KIND_STRING))) {
        buffer_add_string(buffer, value_as_string(value));
        return true;
    }
    if (!value_is_number(value))
        return false;
    char *to = buffer_reserve(buffer, NUMBER_TEXT_SIZE);
    buffer->cursor = to + number_value_format(value, to);
    return true;
}

/* The string of those bytes. Lexers take their input a byte at a time, which needs no hashing. */
ALWAYS_INLINE Value value_from_bytes(Vm *vm, const char *bytes, size_t length) {
    return value_from_object(length == 1 ? vm->byte_strings[(uint8_t)bytes[0]]
                                         : string_new(vm, bytes, length));
}

/* The contents as a string. The buffer is not to be used afterwards. */
Value buffer_finish(Buffer *buffer);

#endif
