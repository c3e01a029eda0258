/* Lua's rules for numbers: arithmetic that C does differently, conversions, and text. */
#ifndef TVM_VM_RUNTIME_NUMBER_H
#define TVM_VM_RUNTIME_NUMBER_H

#include "vm/base.h"

/* The divisor is not zero. */
ALWAYS_INLINE int64_t integer_floor_divide(int64_t a, int64_t b) {
    if (b == -1)
        return (int64_t)(0 - (uint64_t)a);
    return a / b - (a % b != 0 && (a ^ b) < 0);
}

ALWAYS_INLINE int64_t integer_modulo(int64_t a, int64_t b) {
    int64_t remainder = b == -1 ? 0 : a % b;
    return remainder != 0 && (remainder ^ b) < 0 ? remainder + b : remainder;
}

/* A negative count shifts right. */
ALWAYS_INLINE int64_t integer_shift_left(int64_t a, int64_t count) {
    if ((uint64_t)count < 64)
        return (int64_t)((uint64_t)a << count);
    return count < 0 && count > -64 ? (int64_t)((uint64_t)a >> -count) : 0;
}

ALWAYS_INLINE int64_t integer_shift_right(int64_t a, int64_t count) {
    return integer_shift_left(a, (int64_t)(0 - (uint64_t)count));
}

double float_modulo(double a, double b);
double float_power(double a, double b);

/* False unless `number` is exactly an integer in range. */
ALWAYS_INLINE bool float_to_integer(double number, int64_t *integer) {
    if (!(number >= -0x1p63 && number < 0x1p63))
        return false;
    *integer = (int64_t)number;
    return (double)*integer == number;
}

typedef struct Number {
    bool is_float;
    union {
        int64_t integer;
        double real;
    };
} Number;

/* Reads a whole numeral, with optional sign and surrounding space. text[length] must be readable
 * and zero. */
bool number_parse(const char *text, size_t length, Number *number);

/* That of the locale. Source text always has '.'. */
char number_decimal_point(void);

/* As number_parse, but a numeral of up to NUMERAL_LIMIT bytes may also have the locale's point. */
bool number_parse_local(const char *text, size_t length, Number *number);

enum { NUMERAL_LIMIT = 200, NUMBER_TEXT_SIZE = 48 };

/* As tostring does. Each returns the length; no zero is promised after it. */
size_t integer_format(int64_t integer, char text[NUMBER_TEXT_SIZE]);
size_t float_format(double number, char text[NUMBER_TEXT_SIZE]);

#endif
