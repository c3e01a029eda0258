/* Numbers as text, and the float operations that are not one instruction. The common cases are done
 * here in exact arithmetic, the rest by the C library. */
#include "vm/runtime/number.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Lua writes floats as "%.14g", which has no exponent from 1e-4 up to 1e14. */
    FLOAT_DIGITS = 14,
    LOWEST_PLAIN_EXPONENT = -4,
    /* Any 19 decimal digits fit in 64 bits, and 1e22 is the last power of ten that a double holds.
     */
    EXACT_DIGITS = 19,
    EXACT_EXPONENT = 22,
    /* Far beyond any double, and far from overflowing. */
    EXPONENT_CAP = 100000,
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
};

static const uint64_t integer_powers[EXACT_DIGITS + 1] = {
    (uint64_t)1e0,  (uint64_t)1e1,  (uint64_t)1e2,  (uint64_t)1e3,  (uint64_t)1e4,
    (uint64_t)1e5,  (uint64_t)1e6,  (uint64_t)1e7,  (uint64_t)1e8,  (uint64_t)1e9,
    (uint64_t)1e10, (uint64_t)1e11, (uint64_t)1e12, (uint64_t)1e13, (uint64_t)1e14,
    (uint64_t)1e15, (uint64_t)1e16, (uint64_t)1e17, (uint64_t)1e18, (uint64_t)1e19,
};

static const double float_powers[EXACT_EXPONENT + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

double float_modulo(double a, double b) {
    /* fmod works a bit at a time. A quotient that is right, or one too high, leaves an exact
     * remainder. */
    if (a >= 0 && b > 0 && a / b < 0x1p52) {
        double rest = a < b ? a : fma(-(double)(int64_t)(a / b), b, a);
        return rest < 0 ? rest + b : rest;
    }
    double remainder = fmod(a, b);
    bool signs_differ = (remainder < 0 && b > 0) || (remainder > 0 && b < 0);
    return signs_differ ? remainder + b : remainder;
}

double float_power(double a, double b) {
    return b == 2 ? a * a : pow(a, b);
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The digit's value, or -1. */
static int hexadecimal_digit(char c) {
    int lower = c | 0x20;
    if (is_digit(c))
        return c - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* Each parser reads an unsigned numeral that has to end exactly at `end`. */

static bool parse_by_library(const char *text, const char *end, Number *number) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *stop;
    *number = (Number){.is_float = true, .real = strtod_l(text, &stop, plain)};
    freelocale(plain);
    return stop == end;
}

static bool parse_hexadecimal(const char *text, const char *end, Number *number) {
    const char *digits = text + 2, *cursor = digits;
    uint64_t integer = 0;
    for (; hexadecimal_digit(*cursor) >= 0; cursor++)
        integer = integer * 16 + (uint64_t)hexadecimal_digit(*cursor);
    if (cursor != end || cursor == digits)
        return parse_by_library(text, end, number);
    *number = (Number){.integer = (int64_t)integer};
    return true;
}

/* Appends digits to `*value`, which wraps around. Returns where they end. */
static const char *read_digits(const char *cursor, uint64_t *value) {
    for (; is_digit(*cursor); cursor++)
        *value = *value * 10 + (uint64_t)(*cursor - '0');
    return cursor;
}

/* Reads what follows the 'e'. Returns where it ends, or NULL if it has no digit. */
static const char *read_exponent(const char *cursor, int64_t *exponent) {
    bool negative = *cursor == '-';
    cursor += negative || *cursor == '+';
    if (!is_digit(*cursor))
        return NULL;
    int64_t magnitude = 0;
    for (; is_digit(*cursor); cursor++)
        if (magnitude < EXPONENT_CAP)
            magnitude = magnitude * 10 + (*cursor - '0');
    *exponent += negative ? -magnitude : magnitude;
    return cursor;
}

static bool parse_decimal(const char *text, const char *end, bool negative, Number *number) {
    const char *significant = text;
    while (*significant == '0')
        significant++;
    uint64_t mantissa = 0;
    const char *cursor = read_digits(significant, &mantissa);
    int64_t digits = cursor - significant, exponent = 0;
    bool has_digit = cursor != text;
    if (cursor == end && has_digit && digits <= EXACT_DIGITS &&
        mantissa <= (uint64_t)INT64_MAX + negative) {
        *number = (Number){.integer = (int64_t)mantissa};
        return true;
    }
    if (*cursor == '.') {
        const char *fraction = cursor + 1;
        cursor = read_digits(fraction, &mantissa);
        digits += cursor - fraction;
        exponent = fraction - cursor;
        has_digit = has_digit || cursor != fraction;
    }
    if (*cursor == 'e' || *cursor == 'E')
        cursor = read_exponent(cursor + 1, &exponent);
    if (!has_digit || cursor != end)
        return false;
    if (digits > EXACT_DIGITS || mantissa >> (FRACTION_BITS + 1) || labs(exponent) > EXACT_EXPONENT)
        return parse_by_library(text, end, number);
    /* Both operands are exact, so the result is rounded only once. */
    double scale = float_powers[labs(exponent)];
    *number = (Number){.is_float = true,
                       .real = exponent < 0 ? (double)mantissa / scale : (double)mantissa * scale};
    return true;
}

bool number_parse(const char *text, size_t length, Number *number) {
    const char *end = text + length;
    while (end > text && is_space(end[-1]))
        end--;
    while (text < end && is_space(*text))
        text++;
    bool negative = *text == '-';
    text += negative || *text == '+';
    bool is_hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    if (is_hexadecimal ? !parse_hexadecimal(text, end, number)
                       : !parse_decimal(text, end, negative, number))
        return false;
    if (negative && number->is_float)
        number->real = -number->real;
    else if (negative)
        number->integer = (int64_t)(0 - (uint64_t)number->integer);
    return true;
}

char number_decimal_point(void) {
    return nl_langinfo(RADIXCHAR)[0];
}

bool number_parse_local(const char *text, size_t length, Number *number) {
    if (LIKELY(number_parse(text, length, number)))
        return true;
    char point = number_decimal_point();
    const char *found =
        point != '.' && length <= NUMERAL_LIMIT ? memchr(text, point, length) : NULL;
    if (!found)
        return false;
    char plain[NUMERAL_LIMIT + 1];
    memcpy(plain, text, length + 1);
    plain[found - text] = '.';
    return number_parse(plain, length, number);
}

/* Within one of log10(2^bits), from below. */
static int decimal_exponent_of_bits(int bits) {
    return (bits * 1233) >> 12;
}

static size_t count_digits(uint64_t value) {
    int estimate = decimal_exponent_of_bits(64 - __builtin_clzll(value | 1));
    return (size_t)estimate + ((value | 1) >= integer_powers[estimate]);
}

/* Writes exactly `count` digits, with leading zeros if need be. Returns their end. */
static char *write_digits(char *text, uint64_t value, size_t count) {
    static const char pairs[] =
        "0001020304050607080910111213141516171819202122232425262728293031323"
        "3343536373839404142434445464748495051525354555657585960616263646566"
        "676869707172737475767778798081828384858687888990919293949596979899";
    size_t left = count;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(&text[left - 2], &pairs[value % 100 * 2], 2);
    if (left == 1)
        text[0] = (char)('0' + value);
    return text + count;
}

size_t integer_format(int64_t integer, char text[NUMBER_TEXT_SIZE]) {
    uint64_t magnitude = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    text[0] = '-';
    return (size_t)(write_digits(text + (integer < 0), magnitude, count_digits(magnitude)) - text);
}

/* magnitude * 10^places, rounded to even. The product is exact: 53 bits times at most 60. */
static uint64_t scale_and_round(double magnitude, int places) {
    uint64_t bits, one = (uint64_t)1 << FRACTION_BITS;
    memcpy(&bits, &magnitude, sizeof bits);
    int shift = EXPONENT_BIAS + FRACTION_BITS - (int)(bits >> FRACTION_BITS);
    __uint128_t product = (__uint128_t)(bits % one + one) * integer_powers[places];
    uint64_t is_odd = (uint64_t)(product >> shift) & 1;
    return (uint64_t)((product + ((__uint128_t)1 << (shift - 1)) - 1 + is_odd) >> shift);
}

/* For 1e-4 <= magnitude < 1e13. Returns the end of the text. */
static char *write_plain_float(char *text, double magnitude) {
    int places = FLOAT_DIGITS - 1 - LOWEST_PLAIN_EXPONENT;
    if (magnitude >= 1)
        places = FLOAT_DIGITS - (int)count_digits((uint64_t)magnitude);
    else
        places -= (magnitude >= 1e-3) + (magnitude >= 1e-2) + (magnitude >= 1e-1);
    uint64_t scaled = scale_and_round(magnitude, places);
    uint64_t whole = scaled / integer_powers[places];
    text = write_digits(text, whole, count_digits(whole));
    *text++ = number_decimal_point();
    char *end = write_digits(text, scaled % integer_powers[places], (size_t)places);
    while (end > text + 1 && end[-1] == '0')
        end--;
    return end;
}

/* Makes a whole number read as a float. Returns the end of the text. */
static char *write_zero_fraction(char *end) {
    *end++ = number_decimal_point();
    *end++ = '0';
    return end;
}

static size_t format_by_library(double number, char text[NUMBER_TEXT_SIZE]) {
    size_t length = (size_t)snprintf(text, NUMBER_TEXT_SIZE, "%.14g", number);
    bool is_whole = strspn(text, "-0123456789") == length;
    return is_whole ? (size_t)(write_zero_fraction(text + length) - text) : length;
}

size_t float_format(double number, char text[NUMBER_TEXT_SIZE]) {
    double magnitude = fabs(number);
    char *digits = text + (signbit(number) != 0);
    text[0] = '-';
    if (magnitude < 1e14 && (double)(int64_t)magnitude == magnitude) {
        uint64_t whole = (uint64_t)(int64_t)magnitude;
        return (size_t)(write_zero_fraction(write_digits(digits, whole, count_digits(whole))) -
                        text);
    }
    if (magnitude >= 1e-4 && magnitude < 1e13)
        return (size_t)(write_plain_float(digits, magnitude) - text);
    return format_by_library(number, text);
}
