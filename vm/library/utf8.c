/* The utf8 library. Sequences have up to six bytes; strict decoding accepts only Unicode's.
 *
 * A string ends with a zero, which continues no sequence, so decoding needs no other bound. */
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"

enum {
    LAST_ASCII = 0x7F,
    LAST_UNICODE = 0x10FFFF,
    FIRST_SURROGATE = 0xD800,
    LAST_SURROGATE = 0xDFFF,
    LONGEST_SEQUENCE = 6,
    PAYLOAD_BITS = 6, /* of a continuation byte */
    PAYLOAD_MASK = 0x3F,
    CONTINUATION_TAG = 0x80,
};

#define INVALID_CODE "invalid UTF-8 code"

static bool is_continuation(char byte) {
    return ((uint8_t)byte & ~PAYLOAD_MASK) == CONTINUATION_TAG;
}

/* A sequence of n bytes, from two on, holds 5n + 1 bits. */
static int sequence_length(uint32_t code) {
    return code <= LAST_ASCII ? 1 : (32 - __builtin_clz(code) + 3) / 5;
}

/* Returns the length of the sequence at `bytes`, or 0 if it is invalid. */
ALWAYS_INLINE int decode(const char *bytes, bool strict, uint32_t *code) {
    uint8_t lead = (uint8_t)bytes[0];
    *code = lead;
    if (LIKELY(lead <= LAST_ASCII))
        return 1;
    int length = __builtin_clz(~((uint32_t)lead << 24));
    if (length < 2 || length > LONGEST_SEQUENCE)
        return 0;
    *code &= (uint32_t)LAST_ASCII >> length;
    for (int i = 1; i < length; i++) {
        if (!is_continuation(bytes[i]))
            return 0;
        *code = *code << PAYLOAD_BITS | ((uint8_t)bytes[i] & PAYLOAD_MASK);
    }
    bool is_unicode = *code <= LAST_UNICODE && (*code < FIRST_SURROGATE || *code > LAST_SURROGATE);
    return sequence_length(*code) == length && (is_unicode || !strict) ? length : 0;
}

void utf8_add(Buffer *out, uint32_t code) {
    int length = sequence_length(code);
    char *bytes = buffer_reserve(out, LONGEST_SEQUENCE);
    out->cursor += length;
    for (int i = length - 1; i > 0; i--, code >>= PAYLOAD_BITS)
        bytes[i] = (char)(CONTINUATION_TAG | (code & PAYLOAD_MASK));
    bytes[0] = (char)(length == 1 ? code : 0xFF00U >> length | code);
}

static Value utf8_char(Vm *vm, Value *arguments, int count) {
    Buffer out;
    buffer_start(&out, vm);
    for (int position = 1; position <= count; position++) {
        uint64_t code = (uint64_t)argument_integer(vm, arguments, count, position);
        argument_check(vm, code <= INT32_MAX, position, "value out of range");
        utf8_add(&out, (uint32_t)code);
    }
    return buffer_finish(&out);
}

/* Unlike the string library, this one does not clip positions. */
static int64_t absolute_position(int64_t position, const String *string) {
    return position >= 0 ? position : position_as_end(position, string->length);
}

static Value utf8_codepoint(Vm *vm, Value *arguments, int count) {
    const String *string = argument_string(vm, arguments, count, 1);
    int64_t first = absolute_position(argument_integer_or(vm, arguments, count, 2, 1), string);
    int64_t last = absolute_position(argument_integer_or(vm, arguments, count, 3, first), string);
    bool strict = !argument_is_truthy(arguments, count, 4);
    argument_check(vm, first >= 1, 2, "out of bounds");
    argument_check(vm, last <= string->length, 3, "out of bounds");
    if (last - first >= NATIVE_FREE_SLOTS && !vm_reserve(vm, (size_t)(last - first + 1)))
        vm_error(vm, "stack overflow (string slice too long)");
    const Value *results = vm->execution.top;
    for (int64_t offset = first - 1; offset < last;) {
        uint32_t code;
        int length = decode(string->bytes + offset, strict, &code);
        if (length == 0)
            vm_error(vm, INVALID_CODE);
        vm_push(vm, value_from_small(code));
        offset += length;
    }
    return vm_return(vm, results, (size_t)(vm->execution.top - results));
}

static Value utf8_len(Vm *vm, Value *arguments, int count) {
    const String *string = argument_string(vm, arguments, count, 1);
    int64_t first = absolute_position(argument_integer_or(vm, arguments, count, 2, 1), string);
    int64_t last = absolute_position(argument_integer_or(vm, arguments, count, 3, -1), string);
    bool strict = !argument_is_truthy(arguments, count, 4);
    argument_check(vm, first >= 1 && first - 1 <= string->length, 2,
                   "initial position out of bounds");
    argument_check(vm, last <= string->length, 3, "final position out of bounds");
    int64_t characters = 0;
    for (int64_t offset = first - 1; offset < last; characters++) {
        uint32_t code;
        int length = decode(string->bytes + offset, strict, &code);
        if (length == 0)
            return vm_return_pair(vm, VALUE_NIL, value_from_small(offset + 1));
        offset += length;
    }
    return value_from_small(characters);
}

static int64_t sequence_start(const String *string, int64_t offset) {
    while (offset > 0 && is_continuation(string->bytes[offset]))
        offset--;
    return offset;
}

static int64_t skip_continuations(const String *string, int64_t offset) {
    while (is_continuation(string->bytes[offset]))
        offset++;
    return offset;
}

static Value utf8_offset(Vm *vm, Value *arguments, int count) {
    const String *string = argument_string(vm, arguments, count, 1);
    int64_t length = string->length;
    int64_t steps = argument_integer(vm, arguments, count, 2);
    int64_t given = argument_integer_or(vm, arguments, count, 3, steps >= 0 ? 1 : length + 1);
    int64_t offset = absolute_position(given, string) - 1;
    argument_check(vm, offset >= 0 && offset <= length, 3, "position out of bounds");
    if (steps == 0)
        return value_from_small(sequence_start(string, offset) + 1);
    if (is_continuation(string->bytes[offset]))
        vm_error(vm, "initial position is a continuation byte");
    /* Counting forward, the character at the position is already the first. */
    steps -= steps > 0;
    for (; steps > 0 && offset < length; steps--)
        offset = skip_continuations(string, offset + 1);
    for (; steps < 0 && offset > 0; steps++)
        offset = sequence_start(string, offset - 1);
    return steps == 0 ? value_from_small(offset + 1) : VALUE_NIL;
}

ALWAYS_INLINE Value next_code(Vm *vm, Value *arguments, int count, bool strict) {
    const String *string = argument_string(vm, arguments, count, 1);
    /* The previous position, read as an offset, is one past that character's first byte. */
    Value previous = argument_at(arguments, count, 2);
    int64_t offset = 0;
    if (value_is_small(previous))
        offset = value_as_small(previous);
    else if (!value_to_integer(previous, &offset))
        offset = 0;
    if ((uint64_t)offset < string->length)
        offset = skip_continuations(string, offset);
    if ((uint64_t)offset >= string->length)
        return vm_return_nothing(vm);
    uint32_t code;
    if (decode(string->bytes + offset, strict, &code) == 0)
        vm_error(vm, INVALID_CODE);
    return vm_return_pair(vm, value_from_small(offset + 1), value_from_small(code));
}

static Value next_strict_code(Vm *vm, Value *arguments, int count) {
    return next_code(vm, arguments, count, true);
}

static Value next_lax_code(Vm *vm, Value *arguments, int count) {
    return next_code(vm, arguments, count, false);
}

static Value utf8_codes(Vm *vm, Value *arguments, int count) {
    argument_string(vm, arguments, count, 1);
    NativeFunction *step =
        argument_is_truthy(arguments, count, 2) ? next_lax_code : next_strict_code;
    Value iterator = library_native(vm, step, VALUE_NIL);
    return vm_return(vm, (Value[]){iterator, arguments[0], value_from_small(0)}, 3);
}

Table *utf8_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"char", utf8_char}, {"codepoint", utf8_codepoint}, {"codes", utf8_codes},
        {"len", utf8_len},   {"offset", utf8_offset},       {0},
    };
    static const char pattern[] = "[\0-\x7F\xC2-\xFD][\x80-\xBF]*";
    Table *utf8 = library_new(vm, functions, VALUE_NIL);
    library_set(vm, utf8, "charpattern", value_from_bytes(vm, pattern, sizeof pattern - 1));
    return utf8;
}
