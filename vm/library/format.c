/* string.format. Integers, strings, and "%f" and "%g" of everyday magnitudes are written here,
 * since printf takes several times as long; it gets the other conversions of floats. */
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"
#include "vm/object/userdata.h"

#include <math.h>

enum {
    /* As in lua5.4: between the '%' and the conversion's letter. */
    MODIFIER_LIMIT = 20,
    /* Width and precision have two digits each, and this holds the digits of any such integer. */
    DIGIT_BYTES = 128,
    DEFAULT_PRECISION = 6,
    /* Ten to this power fits 64 bits, and times a mantissa 128. */
    FIXED_PRECISION_LIMIT = 19,
    MANTISSA_BITS = 53,
};

typedef enum Modifier {
    FLAG_LEFT = 1,
    FLAG_PLUS = 2,
    FLAG_SPACE = 4,
    FLAG_ALTERNATE = 8,
    FLAG_ZEROS = 16,
    HAS_PRECISION = 32,
    MALFORMED = 64,
} Modifier;

typedef struct Conversion {
    const char *start; /* its '%' */
    int length;        /* with the '%' and the letter */
    char letter;
    unsigned modifiers;
    size_t width, precision;
} Conversion;

static unsigned flag_of(char byte) {
    switch (byte) {
    case '-': return FLAG_LEFT;
    case '+': return FLAG_PLUS;
    case ' ': return FLAG_SPACE;
    case '#': return FLAG_ALTERNATE;
    case '0': return FLAG_ZEROS;
    default: return 0;
    }
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static const char *parse_two_digits(const char *at, size_t *number) {
    for (int i = 0; i < 2 && is_digit(*at); i++)
        *number = *number * 10 + (size_t)(*at++ - '0');
    return at;
}

ALWAYS_INLINE Conversion parse_conversion(Vm *vm, const char *start) {
    Conversion conversion = {.start = start};
    const char *at = start + 1;
    /* Every modifier comes before the letters in ASCII. */
    if (*at < 'A') {
        for (; flag_of(*at); at++)
            conversion.modifiers |= flag_of(*at);
        at = parse_two_digits(at, &conversion.width);
        if (*at == '.') {
            conversion.modifiers |= HAS_PRECISION;
            at = parse_two_digits(at + 1, &conversion.precision);
        }
        for (; flag_of(*at) || is_digit(*at) || *at == '.'; at++)
            conversion.modifiers |= MALFORMED;
        if (at - start - 1 > MODIFIER_LIMIT)
            vm_error(vm, "invalid format (too long)");
    }
    conversion.letter = *at;
    conversion.length = (int)(at + 1 - start);
    return conversion;
}

ALWAYS_INLINE void allow_only(Vm *vm, const Conversion *conversion, unsigned modifiers) {
    if (UNLIKELY(conversion->modifiers & ~modifiers))
        vm_error(vm, "invalid conversion specification: '%.*s'", conversion->length,
                 conversion->start);
}

/* Adds a sign or other prefix and then `length` bytes, filled up to the conversion's width. */
static void add_padded(Buffer *out, const Conversion *conversion, const char *prefix,
                       const char *bytes, size_t length) {
    size_t used = length;
    for (const char *at = prefix; *at; at++)
        used++;
    size_t padding = conversion->width > used ? conversion->width - used : 0;
    unsigned placement = conversion->modifiers & (FLAG_LEFT | FLAG_ZEROS);
    if (padding && !placement)
        buffer_add_repeated(out, ' ', padding);
    for (; *prefix; prefix++)
        buffer_add_byte(out, *prefix);
    if (padding && placement == FLAG_ZEROS)
        buffer_add_repeated(out, '0', padding);
    buffer_add(out, bytes, length);
    if (padding && placement & FLAG_LEFT)
        buffer_add_repeated(out, ' ', padding);
}

static const char *sign_of(const Conversion *conversion, bool negative) {
    if (negative)
        return "-";
    if (conversion->modifiers & FLAG_PLUS)
        return "+";
    return conversion->modifiers & FLAG_SPACE ? " " : "";
}

/* Writes at least `least` digits so that they end at `end`, and returns their start. */
ALWAYS_INLINE char *write_digits(char *end, uint64_t number, unsigned base, size_t least,
                                 const char *alphabet) {
    char *at = end;
    for (; number != 0 || (size_t)(end - at) < least; number /= base)
        *--at = alphabet[number % base];
    return at;
}

ALWAYS_INLINE char *write_decimal(char *end, uint64_t number, size_t least) {
    return write_digits(end, number, 10, least, "0123456789");
}

static void add_integer(Buffer *out, Conversion *conversion, int64_t integer) {
    char digits[DIGIT_BYTES];
    char *end = digits + sizeof digits;
    char *start;
    const char *prefix = "";
    unsigned allowed = FLAG_LEFT | FLAG_ZEROS | HAS_PRECISION;
    size_t least = conversion->modifiers & HAS_PRECISION ? conversion->precision : 1;
    bool alternate = conversion->modifiers & FLAG_ALTERNATE;
    uint64_t bits = (uint64_t)integer;
    switch (conversion->letter) {
    case 'u': start = write_decimal(end, bits, least); break;
    case 'o':
        allowed |= FLAG_ALTERNATE;
        start = write_digits(end, bits, 8, least, "01234567");
        prefix = alternate && (start == end || *start != '0') ? "0" : "";
        break;
    case 'x':
    case 'X': {
        bool upper = conversion->letter == 'X';
        allowed |= FLAG_ALTERNATE;
        start = write_digits(end, bits, 16, least, upper ? "0123456789ABCDEF" : "0123456789abcdef");
        if (alternate && bits != 0)
            prefix = upper ? "0X" : "0x";
        break;
    }
    default:
        allowed |= FLAG_PLUS | FLAG_SPACE;
        start = write_decimal(end, integer < 0 ? 0 - bits : bits, least);
        prefix = sign_of(conversion, integer < 0);
    }
    allow_only(out->vm, conversion, allowed);
    if (conversion->modifiers & HAS_PRECISION)
        conversion->modifiers &= ~(unsigned)FLAG_ZEROS;
    add_padded(out, conversion, prefix, start, (size_t)(end - start));
}

/* Writes `magnitude` to `places` decimals, with a point, so that it ends at `end`. Returns the
 * start, or NULL if that takes more than 128 bits. A double is an integer over a power of two, so
 * its fraction times a power of ten is a product and a shift, and can be rounded exactly as printf
 * does. */
static char *write_fixed(char *end, double magnitude, size_t places) {
    if (!(magnitude < 0x1p63) || places > FIXED_PRECISION_LIMIT)
        return NULL;
    uint64_t whole = (uint64_t)magnitude;
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(magnitude - (double)whole, &exponent) * 0x1p53);
    int shift = MANTISSA_BITS - exponent;
    if (shift >= 128)
        return NULL;

    uint64_t scale = 1;
    for (size_t i = 0; i < places; i++)
        scale *= 10;
    __uint128_t scaled = (__uint128_t)mantissa * scale;
    uint64_t fraction = (uint64_t)(scaled >> shift);
    __uint128_t half = (__uint128_t)1 << (shift - 1);
    __uint128_t rest = scaled & (2 * half - 1);
    bool is_odd = (places > 0 ? fraction : whole) & 1;
    fraction += rest > half || (rest == half && is_odd);
    if (fraction == scale) {
        fraction = 0;
        whole++;
    }
    char *start = write_decimal(end, fraction, places);
    *--start = number_decimal_point();
    return write_decimal(start, whole, 1);
}

/* The same to `significant` digits; NULL also if "%g" would use an exponent. */
static char *write_significant(char *end, double magnitude, size_t significant) {
    if (!(magnitude < 0x1p63) || (magnitude < 1e-4 && magnitude != 0))
        return NULL;
    if (magnitude < 1) {
        size_t zeros = (size_t)(magnitude < 1e-1) + (magnitude < 1e-2) + (magnitude < 1e-3);
        return write_fixed(end, magnitude, significant + zeros);
    }
    size_t places = significant;
    for (uint64_t whole = (uint64_t)magnitude; whole > 0; whole /= 10)
        if (places-- == 0)
            return NULL;
    char *start = write_fixed(end, magnitude, places);
    /* Rounding may have carried into one digit more. */
    return start && places == 0 && (size_t)(end - 1 - start) > significant ? NULL : start;
}

/* Declines what is not "%f" or "%g" without an exponent. */
static bool add_plain_float(Buffer *out, const Conversion *conversion, double number) {
    if (conversion->modifiers & FLAG_ALTERNATE)
        return false;
    size_t precision =
        conversion->modifiers & HAS_PRECISION ? conversion->precision : DEFAULT_PRECISION;
    char digits[DIGIT_BYTES];
    char *end = digits + sizeof digits;
    const char *start = NULL;
    if (conversion->letter == 'f')
        start = write_fixed(end, fabs(number), precision);
    else if (conversion->letter == 'g' && precision > 0)
        start = write_significant(end, fabs(number), precision);
    if (!start)
        return false;
    while (conversion->letter == 'g' && end[-1] == '0')
        end--;
    end -= !is_digit(end[-1]);
    add_padded(out, conversion, sign_of(conversion, signbit(number)), start, (size_t)(end - start));
    return true;
}

static void add_float(Buffer *out, const Conversion *conversion, double number) {
    allow_only(out->vm, conversion, ~(unsigned)MALFORMED);
    if (add_plain_float(out, conversion, number))
        return;
    char format[MODIFIER_LIMIT + sizeof "%f"] = {0};
    memcpy(format, conversion->start, (size_t)conversion->length);
    buffer_add_format(out, format, number);
}

static void add_string(Buffer *out, const Conversion *conversion, Value value, int position) {
    Vm *vm = out->vm;
    const String *text = library_to_string(vm, value);
    size_t length = text->length;
    if (conversion->length > 2)
        argument_check(vm, strlen(text->bytes) == length, position, "string contains zeros");
    allow_only(vm, conversion, FLAG_LEFT | HAS_PRECISION);
    if (conversion->modifiers & HAS_PRECISION && conversion->precision < length)
        length = conversion->precision;
    add_padded(out, conversion, "", text->bytes, length);
}

static void add_address(Buffer *out, const Conversion *conversion, Value value) {
    allow_only(out->vm, conversion, FLAG_LEFT);
    if (!value_is_object(value) || value_is_number(value) || !value_address(value)) {
        add_padded(out, conversion, "", "(null)", strlen("(null)"));
        return;
    }
    char digits[DIGIT_BYTES];
    char *end = digits + sizeof digits;
    const char *start =
        write_digits(end, (uintptr_t)value_address(value), 16, 1, "0123456789abcdef");
    add_padded(out, conversion, "0x", start, (size_t)(end - start));
}

static void add_escaped(Buffer *out, const char *at) {
    char digits[sizeof "\\000"];
    char *end = digits + sizeof digits;
    char *start = end - 1;
    *start = *at;
    /* A digit that follows must not become part of the escape. */
    if (*at != '"' && *at != '\\' && *at != '\n')
        start = write_decimal(end, (uint8_t)*at, is_digit(at[1]) ? 3 : 1);
    *--start = '\\';
    buffer_add(out, start, (size_t)(end - start));
}

static void add_quoted(Buffer *out, const String *string) {
    buffer_add_byte(out, '"');
    for (const char *at = string->bytes;; at++) {
        const char *plain = at;
        while ((uint8_t)*at >= ' ' && *at != '"' && *at != '\\' && *at != '\x7F')
            at++;
        buffer_add(out, plain, (size_t)(at - plain));
        if (at == string->bytes + string->length)
            break;
        add_escaped(out, at);
    }
    buffer_add_byte(out, '"');
}

static void add_float_literal(Buffer *out, double number) {
    size_t start = buffer_length(out);
    if (isnan(number))
        buffer_add_text(out, "(0/0)");
    else if (isinf(number))
        buffer_add_text(out, number < 0 ? "-1e9999" : "1e9999");
    else
        buffer_add_format(out, "%a", number);
    char *point = memchr(out->start + start, number_decimal_point(), buffer_length(out) - start);
    if (point)
        *point = '.';
}

/* Source text that reads back as the same value. */
static void add_literal(Buffer *out, Value value, int position) {
    if (value_is(value, KIND_STRING))
        add_quoted(out, value_as_string(value));
    else if (value_is_float(value))
        add_float_literal(out, value_as_float(value));
    else if (value_is_integer(value) && value_as_integer(value) == INT64_MIN)
        buffer_add_text(out, "0x8000000000000000"); /* in decimal it would read as a float */
    else if (value <= VALUE_TRUE)
        buffer_add_string(out, library_to_string(out->vm, value));
    else if (!buffer_add_value(out, value))
        argument_error(out->vm, position, "value has no literal form");
}

ALWAYS_INLINE void add_conversion(Buffer *out, Conversion *conversion, const Value *arguments,
                                  int count, int position) {
    Vm *vm = out->vm;
    Value value = arguments[position - 1];
    switch (conversion->letter) {
    case 's': add_string(out, conversion, value, position); break;
    case 'd':
    case 'i':
    case 'u':
    case 'o':
    case 'x':
    case 'X': add_integer(out, conversion, argument_integer(vm, arguments, count, position)); break;
    case 'a':
    case 'A':
    case 'e':
    case 'E':
    case 'f':
    case 'g':
    case 'G': add_float(out, conversion, argument_number(vm, arguments, count, position)); break;
    case 'c': {
        allow_only(vm, conversion, FLAG_LEFT);
        char byte = (char)argument_integer(vm, arguments, count, position);
        add_padded(out, conversion, "", &byte, 1);
        break;
    }
    case 'p': add_address(out, conversion, value); break;
    case 'q':
        if (conversion->length > 2)
            vm_error(vm, "specifier '%%q' cannot have modifiers");
        add_literal(out, value, position);
        break;
    default:
        vm_error(vm, "invalid conversion '%.*s' to 'format'", conversion->length,
                 conversion->start);
    }
}

static Value native_format(Vm *vm, Value *arguments, int count) {
    const String *format = argument_string(vm, arguments, count, 1);
    const char *end = format->bytes + format->length;
    Buffer out;
    buffer_start_rooted(&out, vm);
    int position = 1;
    for (const char *at = format->bytes; at < end;) {
        if (at[0] != '%' || at[1] == '%') {
            buffer_add_byte(&out, *at);
            at += *at == '%' ? 2 : 1;
            continue;
        }
        position++;
        argument_check(vm, position <= count, position, "no value");
        Conversion conversion = parse_conversion(vm, at);
        add_conversion(&out, &conversion, arguments, count, position);
        at += conversion.length;
    }
    return buffer_finish(&out);
}

void format_add(Vm *vm, Table *string) {
    library_set(vm, string, "format", library_native(vm, native_format, VALUE_NIL));
}
