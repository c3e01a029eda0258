/* The quick conversions between numbers and text, against the C library's. */
#include "vm/runtime/number.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_float_text(double number) {
    char actual[NUMBER_TEXT_SIZE], expected[NUMBER_TEXT_SIZE];
    size_t length = (size_t)snprintf(expected, sizeof expected, "%.14g", number);
    if (strspn(expected, "-0123456789") == length)
        memcpy(expected + length, ".0", sizeof ".0");
    actual[float_format(number, actual)] = '\0';
    if (strcmp(actual, expected) != 0)
        cr_assert_fail("%a gave %s, not %s", number, actual, expected);
}

Test(number, floats_are_written_as_printf_does) {
    unsigned short random[3] = {1, 2, 3};
    for (int i = 0; i < 100000; i++) {
        check_float_text((erand48(random) - 0.5) * pow(10, i % 24 - 7));
        /* Short binary fractions include the ties. */
        check_float_text(ldexp(floor(ldexp(erand48(random), i % 47)), -(i % 23)));
    }
    for (int exponent = -6; exponent < 17; exponent++)
        for (int step = -600; step <= 600; step++)
            check_float_text(pow(10, exponent) * (1 + step * 0x1p-53));
    const double specials[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, -NAN, 0x1p-1074, 0x1p63};
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        check_float_text(specials[i]);
}

static void check_integer_text(int64_t integer) {
    char actual[NUMBER_TEXT_SIZE], expected[NUMBER_TEXT_SIZE];
    Number parsed;
    int length = snprintf(expected, sizeof expected, "%" PRId64, integer);
    actual[integer_format(integer, actual)] = '\0';
    cr_assert_str_eq(actual, expected);
    cr_assert(number_parse(expected, (size_t)length, &parsed));
    cr_assert(!parsed.is_float && parsed.integer == integer);
}

Test(number, integers_of_every_length_are_written_and_read) {
    for (int64_t step = -1; step <= 1; step++) {
        for (int bits = 0; bits < 64; bits++)
            check_integer_text((int64_t)((uint64_t)1 << bits) + step);
        for (int64_t power = 1, digits = 0; digits <= 18; digits++, power *= 10) {
            check_integer_text(power + step);
            check_integer_text(-power + step);
        }
    }
    for (int64_t integer = 0; integer < 100; integer++)
        check_integer_text(integer);
}

Test(number, decimals_are_read_as_strtod_does) {
    unsigned short random[3] = {4, 5, 6};
    for (int i = 0; i < 100000; i++) {
        char text[128];
        Number number;
        double real = (erand48(random) - 0.5) * pow(10, i % 61 - 30);
        int length = snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e", 1 + i % 21, real);
        if (!number_parse(text, (size_t)length, &number) || !number.is_float ||
            number.real != strtod(text, NULL))
            cr_assert_fail("%s was misread", text);
    }
}

Test(number, malformed_numerals_are_refused) {
    const char *const texts[] = {"",    " ",   "-",   ".",    "e1",   "1e",   "1e+", "0x",   "0x.",
                                 "0xg", "1 2", "--1", "0x-1", "0x1p", "1..2", "inf", "-nan", "1f"};
    Number number;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_assert_not(number_parse(texts[i], strlen(texts[i]), &number), "'%s'", texts[i]);
    cr_assert_not(number_parse("1\0", 2, &number));
}
