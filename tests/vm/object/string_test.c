/* Strings: interning across collections, ordering, and limits. */
#include "vm/gc/collector.h"
#include "vm/runtime/error.h"

#include <criterion/criterion.h>

Test(string, is_interned_up_to_the_short_limit) {
    Vm *vm = vm_new();
    char text[STRING_SHORT_LIMIT + 8];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(i * 37);
    for (size_t length = 0; length <= sizeof text; length++) {
        String *first = string_new(vm, text, length), *second = string_new(vm, text, length);
        cr_assert_eq(first == second, length <= STRING_SHORT_LIMIT);
        cr_assert(string_equal(first, second));
        cr_assert_eq(string_hash(vm, first), string_hash(vm, second));
        cr_assert_eq(memcmp(first->bytes, text, length), 0);
        cr_assert_eq(first->bytes[length], '\0');
    }
    vm_free(vm);
}

Test(string, stays_interned_while_others_die_and_the_table_is_resized) {
    enum { STRINGS = 20000, ROUNDS = 14 };
    Vm *vm = vm_new();
    for (int round = 0; round < ROUNDS; round++) {
        int count = round < ROUNDS / 2 ? STRINGS * (round + 1) / (ROUNDS / 2) : STRINGS / 100;
        int lost = 0;
        for (int i = 1; i <= STRINGS; i++) {
            Value kept = table_get_integer(vm, vm->registry, i);
            Value made = i <= count ? value_from_object(string_format(vm, "s%d", i)) : VALUE_NIL;
            lost += kept && made && kept != made;
            table_set_integer(vm, vm->registry, i, (i + round) % 5 < 3 ? made : VALUE_NIL);
        }
        cr_assert_eq(lost, 0);
        gc_collect(vm, round % 2 ? COLLECT_FULL : COLLECT_AS_NEEDED);
    }
    vm_free(vm);
}

Test(string, is_ordered_by_unsigned_bytes_past_zeros) {
    Vm *vm = vm_new();
    const String *rising[] = {string_new(vm, "", 0),     string_new(vm, "a", 1),
                              string_new(vm, "a\0", 2),  string_new(vm, "a\0b", 3),
                              string_new(vm, "a\0c", 3), string_new(vm, "\xFF", 1)};
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        for (size_t j = 0; j < COUNT_OF(rising); j++) {
            cr_assert_eq(string_compare(rising[i], rising[j]) < 0, i < j);
            cr_assert_eq(string_compare(rising[i], rising[j]) == 0, i == j);
        }
    }
    vm_free(vm);
}

Test(string, is_formatted_to_any_length) {
    Vm *vm = vm_new();
    for (int width = 1; width < 600; width++) {
        const String *string = string_format(vm, "%*d", width, 7);
        cr_assert_eq(string->length, (uint32_t)width);
        cr_assert_str_eq(string->bytes + width - 1, "7");
    }
    vm_free(vm);
}

static void make_too_long(Vm *vm, void *context) {
    (void)context;
    string_new_long(vm, (size_t)STRING_LENGTH_LIMIT + 1);
}

Test(string, that_is_too_long_is_an_error) {
    Vm *vm = vm_new();
    cr_assert_eq(vm_protect(vm, make_too_long, NULL, VALUE_NIL), STATUS_ERROR);
    cr_assert_str_eq(value_as_string(vm->error)->bytes, "string length overflow");
    vm_free(vm);
}
