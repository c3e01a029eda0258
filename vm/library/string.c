/* The string library's functions on plain bytes. Patterns are in search.c, and format and pack have
 * files of their own. */
#include "vm/bytecode/binary.h"
#include "vm/gc/collector.h"
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/library.h"
#include "vm/library/modules.h"
#include "vm/object/class.h"
#include "vm/object/userdata.h"

#include <stdlib.h>

static Value native_len(Vm *vm, Value *arguments, int count) {
    return value_from_small(argument_string(vm, arguments, count, 1)->length);
}

Value library_substring(Vm *vm, const String *string, int64_t first, int64_t last) {
    int64_t length = string->length;
    first = position_as_start(first, length);
    last = position_as_end(last, length);
    if (first > last)
        return value_from_bytes(vm, "", 0);
    if (last - first + 1 == length)
        return value_from_object(string);
    return value_from_bytes(vm, string->bytes + first - 1, (size_t)(last - first + 1));
}

static Value native_sub(Vm *vm, Value *arguments, int count) {
    const String *string = argument_string(vm, arguments, count, 1);
    int64_t first = argument_integer(vm, arguments, count, 2);
    return library_substring(vm, string, first, argument_integer_or(vm, arguments, count, 3, -1));
}

static Value native_byte(Vm *vm, Value *arguments, int count) {
    const String *string = argument_string(vm, arguments, count, 1);
    const uint8_t *bytes = (const uint8_t *)string->bytes;
    int64_t given = argument_integer_or(vm, arguments, count, 2, 1);
    int64_t first = position_as_start(given, string->length);
    int64_t last =
        position_as_end(argument_integer_or(vm, arguments, count, 3, given), string->length);
    if (LIKELY(first == last))
        return value_from_small(bytes[first - 1]);
    size_t results = first < last ? (size_t)(last - first + 1) : 0;
    if (results > NATIVE_FREE_SLOTS && !vm_reserve(vm, results))
        vm_error(vm, "stack overflow (string slice too long)");
    for (size_t i = 0; i < results; i++)
        arguments[i] = value_from_small(bytes[(size_t)first - 1 + i]);
    return vm_return(vm, arguments, results);
}

/* For a result whose length is known beforehand: returns where to write it. */
static char *start_result(Buffer *result, Vm *vm, size_t length) {
    buffer_start(result, vm);
    char *bytes = buffer_reserve(result, length);
    result->cursor += length;
    return bytes;
}

static Value native_char(Vm *vm, Value *arguments, int count) {
    Buffer result;
    char *bytes = start_result(&result, vm, (size_t)count);
    for (int position = 1; position <= count; position++) {
        uint64_t code = (uint64_t)argument_integer(vm, arguments, count, position);
        argument_check(vm, code <= UINT8_MAX, position, "value out of range");
        bytes[position - 1] = (char)code;
    }
    return buffer_finish(&result);
}

typedef uint8_t ByteVector __attribute__((vector_size(16)));

/* Switches the case of the 26 letters from `first` on. */
static Value switch_case(Vm *vm, const String *string, uint8_t first) {
    enum { LETTERS = 26, CASE_BIT = 'a' - 'A' };
    Buffer result;
    size_t length = string->length;
    char *bytes = start_result(&result, vm, length);
    size_t i = 0;
    for (ByteVector chunk; i + sizeof chunk <= length; i += sizeof chunk) {
        memcpy(&chunk, string->bytes + i, sizeof chunk);
        chunk ^= (ByteVector)(chunk - first < (uint8_t)LETTERS) & (uint8_t)CASE_BIT;
        memcpy(bytes + i, &chunk, sizeof chunk);
    }
    for (; i < length; i++) {
        uint8_t byte = (uint8_t)string->bytes[i];
        bytes[i] = (char)((uint8_t)(byte - first) < LETTERS ? byte ^ CASE_BIT : byte);
    }
    return buffer_finish(&result);
}

static Value native_lower(Vm *vm, Value *arguments, int count) {
    return switch_case(vm, argument_string(vm, arguments, count, 1), 'A');
}

static Value native_upper(Vm *vm, Value *arguments, int count) {
    return switch_case(vm, argument_string(vm, arguments, count, 1), 'a');
}

static Value native_reverse(Vm *vm, Value *arguments, int count) {
    const String *string = argument_string(vm, arguments, count, 1);
    Buffer result;
    char *to = start_result(&result, vm, string->length);
    size_t left = string->length;
    for (uint64_t word; left >= sizeof word; left -= sizeof word, to += sizeof word) {
        memcpy(&word, string->bytes + left - sizeof word, sizeof word);
        word = __builtin_bswap64(word);
        memcpy(to, &word, sizeof word);
    }
    while (left > 0)
        *to++ = string->bytes[--left];
    return buffer_finish(&result);
}

static Value native_rep(Vm *vm, Value *arguments, int count) {
    const String *string = argument_string(vm, arguments, count, 1);
    int64_t times = argument_integer(vm, arguments, count, 2);
    const String *separator =
        argument_is_nil(arguments, count, 3) ? NULL : argument_string(vm, arguments, count, 3);
    size_t gap = separator ? separator->length : 0;
    size_t period = string->length + gap;
    if (times <= 0 || period == 0)
        return value_from_bytes(vm, "", 0);
    if (times == 1)
        return arguments[0];
    size_t length;
    if (__builtin_mul_overflow(period, times, &length) || length > STRING_LENGTH_LIMIT)
        vm_error(vm, "resulting string too large");
    length -= gap;
    if (length > BUFFER_FIRST_BYTES)
        gc_make_room(vm, length);

    Buffer result;
    char *bytes = start_result(&result, vm, length);
    if (period == 1) {
        memset(bytes, (gap ? separator : string)->bytes[0], length);
        return buffer_finish(&result);
    }
    bytes_copy(bytes, string->bytes, string->length);
    if (separator)
        bytes_copy(bytes + string->length, separator->bytes, gap);
    /* Each copy doubles what there is. */
    for (size_t done = period; done < length; done *= 2)
        bytes_copy(bytes + done, bytes, done < length - done ? done : length - done);
    return buffer_finish(&result);
}

typedef struct Dump {
    char *bytes;
    size_t length;
    Value string;
} Dump;

static void copy_dump(Vm *vm, void *context) {
    Dump *dump = context;
    dump->string = value_from_bytes(vm, dump->bytes, dump->length);
}

static Value native_dump(Vm *vm, Value *arguments, int count) {
    Value function = argument_function(vm, arguments, count, 1);
    if (!value_is(function, KIND_CLOSURE))
        vm_error(vm, "unable to dump given function");
    const Prototype *prototype = value_as_closure(function)->routine->prototype;
    heap_require_room(vm, prototype_dump_size(prototype));
    Dump dump = {0};
    dump.bytes = prototype_dump(prototype, argument_is_truthy(arguments, count, 2), &dump.length);
    Status status = vm_protect(vm, copy_dump, &dump, VALUE_NIL);
    free(dump.bytes);
    if (status != STATUS_OK)
        vm_raise_memory_error(vm);
    return dump.string;
}

/* Strings take part in arithmetic through their metamethods. The upvalue is the operation. */
static Value string_arithmetic(Vm *vm, Value *arguments, int count) {
    Metamethod operation = (Metamethod)value_as_small(native_self(arguments)->upvalues[0]);
    Value a = argument_at(arguments, count, 1);
    Value b = operation == META_UNM ? a : argument_at(arguments, count, 2);
    Value left = value_to_number(vm, a), right = value_to_number(vm, b);
    if (left != VALUE_NIL && right != VALUE_NIL)
        return operator_arithmetic(vm, left, right, operation);
    Value handler = value_is(b, KIND_STRING) ? VALUE_NIL : value_metamethod(vm, b, operation);
    if (handler == VALUE_NIL)
        vm_error(vm, "attempt to %s a '%s' with a '%s'",
                 vm->metamethod_names[operation]->bytes + strlen("__"),
                 kind_type_name(value_kind(a)), kind_type_name(value_kind(b)));
    return library_call(vm, handler, (Value[]){a, b}, 2);
}

Table *string_library_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"byte", native_byte},       {"char", native_char},
        {"dump", native_dump},       {"len", native_len},
        {"lower", native_lower},     {"rep", native_rep},
        {"reverse", native_reverse}, {"sub", native_sub},
        {"upper", native_upper},     {0},
    };
    Table *string = library_new(vm, functions, VALUE_NIL);
    format_add(vm, string);
    pack_add(vm, string);
    search_add(vm, string);

    Table *metatable = table_new_dictionary(vm);
    library_set(vm, metatable, "__index", value_from_object(string));
    static const Metamethod operations[] = {META_ADD,  META_SUB, META_MUL, META_DIV,
                                            META_IDIV, META_MOD, META_POW, META_UNM};
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        table_set_field(vm, metatable, vm->metamethod_names[operations[i]],
                        library_native(vm, string_arithmetic, value_from_small(operations[i])));
    value_set_metatable(vm, value_from_bytes(vm, "", 0), metatable);
    return string;
}
