/* string.pack, unpack and packsize. One reader turns the format into fields, for all three. */
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"

enum { WIDEST_INTEGER = 16, NATIVE_ALIGNMENT = 8, WORD_BYTES = 8 };

#define NATIVE_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

typedef enum FieldKind {
    FIELD_SIGNED,
    FIELD_UNSIGNED,
    FIELD_FLOAT,
    FIELD_FIXED_STRING,
    FIELD_COUNTED_STRING, /* its size is that of the count */
    FIELD_ZERO_TERMINATED,
    /* These carry no value. */
    FIELD_PADDING,
    FIELD_ALIGNMENT,
    FIELD_SETTING,
} FieldKind;

typedef struct Field {
    FieldKind kind;
    size_t size;
    size_t padding; /* before it, for alignment */
} Field;

typedef struct Layout {
    Vm *vm;
    const char *at;
    bool little_endian;
    size_t alignment_limit;
} Layout;

static Layout layout_of(Vm *vm, Value *arguments, int count) {
    return (Layout){vm, argument_text(vm, arguments, count, 1), NATIVE_IS_LITTLE_ENDIAN, 1};
}

static bool at_digit(const Layout *layout) {
    return *layout->at >= '0' && *layout->at <= '9';
}

/* Stops before a digit that could overflow an int, which is then an invalid option. */
static size_t read_size(Layout *layout) {
    size_t size = 0;
    while (at_digit(layout) && size <= (INT32_MAX - 9) / 10)
        size = size * 10 + (size_t)(*layout->at++ - '0');
    return size;
}

static size_t read_integer_size(Layout *layout, size_t otherwise) {
    size_t size = at_digit(layout) ? read_size(layout) : otherwise;
    if (size < 1 || size > WIDEST_INTEGER)
        vm_error(layout->vm, "integral size (%zu) out of limits [1,%d]", size, WIDEST_INTEGER);
    return size;
}

static Field field_of(FieldKind kind, size_t size) {
    return (Field){.kind = kind, .size = size};
}

ALWAYS_INLINE Field read_option(Layout *layout) {
    char option = *layout->at++;
    switch (option) {
    case 'b': return field_of(FIELD_SIGNED, 1);
    case 'B': return field_of(FIELD_UNSIGNED, 1);
    case 'h': return field_of(FIELD_SIGNED, sizeof(short));
    case 'H': return field_of(FIELD_UNSIGNED, sizeof(short));
    case 'i': return field_of(FIELD_SIGNED, read_integer_size(layout, sizeof(int)));
    case 'I': return field_of(FIELD_UNSIGNED, read_integer_size(layout, sizeof(int)));
    case 'l':
    case 'j': return field_of(FIELD_SIGNED, WORD_BYTES);
    case 'L':
    case 'J':
    case 'T': return field_of(FIELD_UNSIGNED, WORD_BYTES);
    case 'f': return field_of(FIELD_FLOAT, sizeof(float));
    case 'd':
    case 'n': return field_of(FIELD_FLOAT, sizeof(double));
    case 's': return field_of(FIELD_COUNTED_STRING, read_integer_size(layout, sizeof(size_t)));
    case 'z': return field_of(FIELD_ZERO_TERMINATED, 0);
    case 'x': return field_of(FIELD_PADDING, 1);
    case 'X': return field_of(FIELD_ALIGNMENT, 0);
    case 'c':
        if (!at_digit(layout))
            vm_error(layout->vm, "missing size for format option 'c'");
        return field_of(FIELD_FIXED_STRING, read_size(layout));
    case '<': layout->little_endian = true; break;
    case '>': layout->little_endian = false; break;
    case '=': layout->little_endian = NATIVE_IS_LITTLE_ENDIAN; break;
    case '!': layout->alignment_limit = read_integer_size(layout, NATIVE_ALIGNMENT); break;
    case ' ': break;
    default: vm_error(layout->vm, "invalid format option '%c'", option);
    }
    return field_of(FIELD_SETTING, 0);
}

/* The alignment that the option after an 'X' asks for. */
static size_t read_borrowed_alignment(Layout *layout) {
    Field model = *layout->at ? read_option(layout) : field_of(FIELD_SETTING, 0);
    argument_check(layout->vm, model.size > 0 && model.kind != FIELD_FIXED_STRING, 1,
                   "invalid next option for option 'X'");
    return model.size;
}

/* The next field, which comes after `offset` bytes. */
ALWAYS_INLINE Field read_field(Layout *layout, size_t offset) {
    Field field = read_option(layout);
    size_t alignment = field.kind == FIELD_ALIGNMENT ? read_borrowed_alignment(layout) : field.size;
    if (alignment > layout->alignment_limit)
        alignment = layout->alignment_limit;
    if (alignment > 1 && field.kind != FIELD_FIXED_STRING) {
        argument_check(layout->vm, (alignment & (alignment - 1)) == 0, 1,
                       "format asks for alignment not power of 2");
        field.padding = (0 - offset) & (alignment - 1);
    }
    return field;
}

/* Where the byte of weight 256^rank lies in a number of `size` bytes. */
static size_t place_of(const Layout *layout, size_t rank, size_t size) {
    return layout->little_endian ? rank : size - 1 - rank;
}

static void put_integer(Buffer *out, const Layout *layout, uint64_t bits, size_t size,
                        bool negative) {
    char *bytes = buffer_reserve(out, size);
    out->cursor += size;
    uint64_t extension = negative ? (uint64_t)UINT8_MAX << 56 : 0;
    for (size_t rank = 0; rank < size; rank++, bits = bits >> 8 | extension)
        bytes[place_of(layout, rank, size)] = (char)bits;
}

static int64_t sign_extend(uint64_t bits, size_t size) {
    size_t unused = size > 0 && size < WORD_BYTES ? 64 - 8 * size : 0;
    return (int64_t)(bits << unused) >> unused;
}

static bool fits_unsigned(uint64_t bits, size_t size) {
    return size >= WORD_BYTES || bits >> 8 * size == 0;
}

static int64_t get_integer(const Layout *layout, const char *bytes, size_t size, bool is_signed) {
    uint64_t bits = 0;
    for (size_t rank = 0; rank < size && rank < WORD_BYTES; rank++)
        bits |= (uint64_t)(uint8_t)bytes[place_of(layout, rank, size)] << 8 * rank;
    int64_t integer = is_signed ? sign_extend(bits, size) : (int64_t)bits;
    uint8_t extension = is_signed && integer < 0 ? UINT8_MAX : 0;
    for (size_t rank = WORD_BYTES; rank < size; rank++)
        if ((uint8_t)bytes[place_of(layout, rank, size)] != extension)
            vm_error(layout->vm, "%zu-byte integer does not fit into Lua Integer", size);
    return integer;
}

typedef union SingleBits {
    float number;
    uint32_t bits;
} SingleBits;

typedef union DoubleBits {
    double number;
    uint64_t bits;
} DoubleBits;

static uint64_t float_to_bits(double number, size_t size) {
    return size == sizeof(float) ? (SingleBits){.number = (float)number}.bits
                                 : (DoubleBits){.number = number}.bits;
}

static double float_from_bits(uint64_t bits, size_t size) {
    return size == sizeof(float) ? (SingleBits){.bits = (uint32_t)bits}.number
                                 : (DoubleBits){.bits = bits}.number;
}

static void put_string(Buffer *out, const Layout *layout, Field field, const String *string,
                       int position) {
    Vm *vm = layout->vm;
    size_t zeros = 0;
    if (field.kind == FIELD_FIXED_STRING) {
        argument_check(vm, string->length <= field.size, position, "string longer than given size");
        zeros = field.size - string->length;
    } else if (field.kind == FIELD_COUNTED_STRING) {
        argument_check(vm, fits_unsigned(string->length, field.size), position,
                       "string length does not fit in given size");
        put_integer(out, layout, string->length, field.size, false);
    } else {
        argument_check(vm, strlen(string->bytes) == string->length, position,
                       "string contains zeros");
        zeros = 1;
    }
    buffer_add_string(out, string);
    buffer_add_repeated(out, '\0', zeros);
}

static void put_value(Buffer *out, const Layout *layout, Field field, Value *arguments, int count,
                      int position) {
    Vm *vm = layout->vm;
    if (field.kind == FIELD_FLOAT) {
        double number = argument_number(vm, arguments, count, position);
        put_integer(out, layout, float_to_bits(number, field.size), field.size, false);
    } else if (field.kind == FIELD_SIGNED) {
        int64_t integer = argument_integer(vm, arguments, count, position);
        argument_check(vm, sign_extend((uint64_t)integer, field.size) == integer, position,
                       "integer overflow");
        put_integer(out, layout, (uint64_t)integer, field.size, integer < 0);
    } else if (field.kind == FIELD_UNSIGNED) {
        uint64_t bits = (uint64_t)argument_integer(vm, arguments, count, position);
        argument_check(vm, fits_unsigned(bits, field.size), position, "unsigned overflow");
        put_integer(out, layout, bits, field.size, false);
    } else {
        put_string(out, layout, field, argument_string(vm, arguments, count, position), position);
    }
}

static Value native_pack(Vm *vm, Value *arguments, int count) {
    Layout layout = layout_of(vm, arguments, count);
    /* lua5.4 calls the first missing value nil. */
    vm_push(vm, VALUE_NIL);
    count++;
    Buffer out;
    buffer_start(&out, vm);
    for (int position = 2; *layout.at;) {
        Field field = read_field(&layout, buffer_length(&out));
        size_t zeros = field.padding + (field.kind == FIELD_PADDING);
        if (zeros > 0)
            buffer_add_repeated(&out, '\0', zeros);
        if (field.kind < FIELD_PADDING)
            put_value(&out, &layout, field, arguments, count, position++);
    }
    return buffer_finish(&out);
}

static Value native_packsize(Vm *vm, Value *arguments, int count) {
    Layout layout = layout_of(vm, arguments, count);
    size_t total = 0;
    while (*layout.at) {
        Field field = read_field(&layout, total);
        argument_check(vm,
                       field.kind != FIELD_COUNTED_STRING && field.kind != FIELD_ZERO_TERMINATED, 1,
                       "variable-length format");
        total += field.padding + field.size;
        argument_check(vm, total <= STRING_LENGTH_LIMIT, 1, "format result too large");
    }
    return value_from_small((int64_t)total);
}

/* The value of a field at `bytes`, of which `left` remain. A string adds its length to the size. */
static Value get_value(const Layout *layout, Field *field, const char *bytes, size_t left) {
    Vm *vm = layout->vm;
    size_t size = field->size;
    if (field->kind == FIELD_FIXED_STRING)
        return value_from_bytes(vm, bytes, size);
    if (field->kind == FIELD_ZERO_TERMINATED) {
        size_t length = strlen(bytes);
        argument_check(vm, length < left, 2, "unfinished string for format 'z'");
        field->size = length + 1;
        return value_from_bytes(vm, bytes, length);
    }
    int64_t integer = get_integer(layout, bytes, size, field->kind == FIELD_SIGNED);
    if (field->kind == FIELD_FLOAT)
        return value_from_foreign_float(float_from_bits((uint64_t)integer, size));
    if (field->kind != FIELD_COUNTED_STRING)
        return value_from_integer(vm, integer);
    argument_check(vm, (uint64_t)integer <= left - size, 2, "data string too short");
    field->size += (size_t)integer;
    return value_from_bytes(vm, bytes + size, (size_t)integer);
}

static Value native_unpack(Vm *vm, Value *arguments, int count) {
    Layout layout = layout_of(vm, arguments, count);
    const String *data = argument_string(vm, arguments, count, 2);
    size_t offset =
        (size_t)position_as_start(argument_integer_or(vm, arguments, count, 3, 1), data->length) -
        1;
    argument_check(vm, offset <= data->length, 3, "initial position out of string");
    const Value *results = vm->execution.top;
    while (*layout.at) {
        Field field = read_field(&layout, offset);
        offset += field.padding;
        argument_check(vm, offset + field.size <= data->length, 2, "data string too short");
        if (field.kind < FIELD_PADDING) {
            if (vm->execution.top - results >= NATIVE_FREE_SLOTS - 1 && !vm_reserve(vm, 2))
                vm_error(vm, "stack overflow (too many results)");
            vm_push(vm, get_value(&layout, &field, data->bytes + offset, data->length - offset));
        }
        offset += field.size;
    }
    vm_push(vm, value_from_small((int64_t)offset + 1));
    return vm_return(vm, results, (size_t)(vm->execution.top - results));
}

void pack_add(Vm *vm, Table *string) {
    static const LibraryFunction functions[] = {
        {"pack", native_pack},
        {"packsize", native_packsize},
        {"unpack", native_unpack},
        {0},
    };
    library_add(vm, string, functions, VALUE_NIL);
}
