/* The operand kinds that the predictor proposes. */
#include "predictor/inference.h"
#include "predictor/predictor.h"
#include "tests/support/prototypes.h"

#include <criterion/criterion.h>

/* Of the first instruction with that opcode. A key of zero stands for no case. */
static void expect_cases(const char *body, Opcode opcode, Observation first, Observation second) {
    Prototype *prototype = function_with_body(body);
    Profile *profile = predictor_profile(prototype);
    const SiteProfile *site = profile_site(profile, find_instruction(prototype, opcode, 0));
    cr_expect_eq(site->evidence, first ? EVIDENCE_PREDICTED : EVIDENCE_NONE, "%s", body);
    cr_expect(site->case_count == (unsigned)(first != 0) + (second != 0) &&
                  site->cases[0].key == first && site->cases[1].key == second,
              "%s: %#lx, %#lx", body, site->cases[0].key, site->cases[1].key);
    profile_free(profile);
}

static void expect_operands(const char *body, Opcode opcode, KindSet left, KindSet right) {
    expect_cases(body, opcode, observe_types(left, right), 0);
}

#define ITEM (observe_types(TABLES, INTEGERS) | INDEX_IN_ARRAY)
#define ENTRY (observe_types(TABLES, STRINGS) | INDEX_OUTSIDE_ARRAY)

Test(predicted_operands, follow_from_how_values_are_made) {
    expect_operands("local x, y = 1, 0.5 return x + y", OP_ADD, INTEGERS, FLOATS);
    expect_operands("return a / b + #t", OP_ADD, FLOATS, INTEGERS);
    expect_operands("return (a & b) + math.sqrt(c)", OP_ADD, INTEGERS, FLOATS);
    expect_operands("local floor = math.floor return floor(a) + b:byte()", OP_ADD, INTEGERS,
                    INTEGERS);
    expect_operands("for i = 1, a do for x = 0, 1, 0.1 do c = i * x end end", OP_MUL, INTEGERS,
                    FLOATS);
    expect_operands("for i in ipairs(t) do c = i + 1 end", OP_ADD, INTEGERS, INTEGERS);
    expect_operands("return a .. b < c", OP_LESS, STRINGS, STRINGS);
    expect_operands("return a .. #t", OP_CONCAT, STRINGS | INTEGERS, STRINGS | INTEGERS);
}

Test(predicted_operands, follow_from_how_values_are_used) {
    expect_operands("return t[a + b]", OP_ADD, INTEGERS, INTEGERS);
    expect_operands("return a * b & 255", OP_MUL, INTEGERS, INTEGERS);
    expect_operands("local x = a - 1 for i = 1, a do end return x", OP_SUB, INTEGERS, INTEGERS);
    expect_operands("return c:sub(a + 1)", OP_ADD, INTEGERS, INTEGERS);
    expect_operands("return a == 'x'", OP_EQUAL, STRINGS, STRINGS);
}

Test(predicted_operands, follow_fields_of_the_same_name) {
    expect_operands("a.x = c / 2 return b.x - b.x", OP_SUB, FLOATS, FLOATS);
    expect_operands("t[a.n] = 1 return b.n - 1", OP_SUB, INTEGERS, INTEGERS);
    expect_operands("c = {x = 0.5} return b.x * b.x", OP_MUL, FLOATS, FLOATS);
}

Test(predicted_operands, allow_both_subtypes_of_an_unknown_number) {
    Observation integers = observe_types(INTEGERS, INTEGERS);
    expect_cases("return a + b", OP_ADD, integers, observe_types(NUMBERS, NUMBERS));
    expect_cases("return a + 1", OP_ADD, integers, observe_types(FLOATS, INTEGERS));
    expect_operands("return a * 0.5", OP_MUL, NUMBERS, FLOATS);
    expect_operands("return (c and 1 or 0.5) * 0.5", OP_MUL, NUMBERS, FLOATS);
    expect_operands("local sum = 0 while c do sum = sum + 0.5 end", OP_ADD, NUMBERS, FLOATS);
}

Test(predicted_operands, put_floats_first_near_a_float) {
    expect_cases("return (a + b) * 0.5", OP_ADD, observe_types(NUMBERS, NUMBERS),
                 observe_types(INTEGERS, INTEGERS));
}

Test(predicted_operands, tell_arrays_from_dictionaries) {
    expect_cases("for i = 1, #t do c = t[i] end", OP_GET_INDEX, ITEM, 0);
    expect_cases("for i = 1, #t do t[i] = c end", OP_SET_INDEX, ITEM, 0);
    expect_cases("return t[a .. b]", OP_GET_INDEX, ENTRY, 0);
    expect_cases("return t[a]", OP_GET_INDEX, ITEM, ENTRY);
    expect_operands("return t[#t]", OP_LENGTH, TABLES, 0);
    expect_operands("return a:sub(#a)", OP_LENGTH, STRINGS, 0);
}

Test(predicted_operands, expect_holes_where_an_array_grows_or_shrinks) {
    expect_cases("t[#t + 1] = a", OP_SET_INDEX, ITEM | INDEX_HOLE, 0);
    expect_cases("a.n = a.n + 1 t[a.n] = b", OP_SET_INDEX, ITEM | INDEX_HOLE, 0);
    expect_cases("t[#t] = nil", OP_SET_INDEX, ITEM | INDEX_HOLE, 0);
    expect_cases("local new = {} for i = 1, a do new[i] = 0 end", OP_SET_INDEX, ITEM | INDEX_HOLE,
                 0);
    expect_cases("return t[1] or 0", OP_GET_INDEX, ITEM | INDEX_HOLE, 0);
}

Test(predicted_operands, are_left_out_where_the_code_does_not_tell) {
    expect_cases("return a.x", OP_GET_FIELD, 0, 0);
    expect_cases("a()", OP_CALL, 0, 0);
}

Test(predicted_operands, of_an_equality_are_mostly_there_and_else_strings) {
    expect_cases("return a == b", OP_EQUAL, observe_types(STRINGS, STRINGS),
                 observe_types(INTEGERS, INTEGERS));
    expect_cases("return a == nil", OP_EQUAL, observe_types(TABLES, KINDS(KIND_NIL)),
                 observe_types(KINDS(KIND_NIL), KINDS(KIND_NIL)));
}
