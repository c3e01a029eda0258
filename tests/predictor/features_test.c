/* The names and values of features. Users' models depend on both staying as they are. */
#include "predictor/model.h"
#include "tests/support/prototypes.h"

#include <criterion/criterion.h>
#include <string.h>

static float value_in(Prototype *prototype, int earlier, const char *name) {
    Terms terms = terms_build(prototype);
    Extractor extractor = extractor_open(&terms);
    extractor_describe(&extractor, extractor_branch(&extractor, find_branch(prototype, earlier)));
    float value = 0;
    for (uint32_t i = 0; i < extractor.features.count; i++) {
        const Feature *feature = &extractor.features.items[i];
        cr_expect_eq(feature->key, feature_key(feature->name));
        if (strcmp(feature->name, name) == 0)
            value = feature->value;
    }
    extractor_close(&extractor);
    terms_free(&terms);
    return value;
}

static void expect_feature(const char *body, int earlier, const char *name, float value) {
    cr_expect_eq(value_in(function_with_body(body), earlier, name), value, "%s: %s", body, name);
}

Test(features, describe_the_comparison_and_its_literal) {
    expect_feature("if 200 <= a then f() end", 0, "branch.operator=>=", 1);
    expect_feature("if 200 <= a then f() end", 0, "right.value=127..256", 1);
    expect_feature("if type(a) == 'table' then f() end", 0, "branch.asks=type", 1);
    expect_feature("if type(a) == 'table' then f() end", 0, "right.text=table", 1);
    expect_feature("if a == '\\27[m\\0' then f() end", 0, "right.text=?[m", 1);
    expect_feature("if a.x == b.x then f() end", 0, "branch.same_place=field", 1);
}

Test(features, follow_locals_to_where_values_come_from) {
    const char *body = "local hit = t.byName[a] if hit then return hit end t.byName[a] = {}";
    expect_feature(body, 0, "left.is=element", 1);
    expect_feature(body, 0, "left.key=parameter", 1);
    expect_feature(body, 0, "left.of_name=name", 1);
    expect_feature(body, 0, "left.of_name=~key", 1);
    expect_feature(body, 0, "yes.returns=left", 1);
    expect_feature(body, 0, "no.sets_source=table", 1);
    expect_feature("local x x = f() if x then g() end", 0, "left.is=call", 1);
}

Test(features, name_the_sides_by_the_answer_however_it_is_written) {
    expect_feature("if a then f() g() else b = {} end", 0, "yes.calls", 2);
    expect_feature("if not a then b = {} else f() g() end", 0, "yes.calls", 2);
    expect_feature("if a == nil then b = {} else f() g() end", 0, "no.allocations", 1);
}

Test(features, see_past_the_rest_of_a_condition) {
    expect_feature("if a and b then error() end", 0, "yes.must_raise", 1);
    expect_feature("if a and b then error() end", 0, "yes.next=raises", 0);
    expect_feature("if a or b then return end c = {}", 0, "no.allocations", 1);
}

Test(features, place_a_branch_among_its_neighbours) {
    const char *body = "for i = 1, 9 do if a == 1 then f() elseif a == 2 then break "
                       "elseif a == 3 then g() else error() end end";
    expect_feature(body, 1, "branch.later_cases", 2);
    expect_feature(body, 3, "branch.earlier_cases", 2);
    expect_feature(body, 1, "branch.last_resort_raises", 1);
    expect_feature(body, 2, "subject_before.answer=no", 1);
    expect_feature(body, 2, "loop.is_numeric", 1);
    expect_feature(body, 2, "left.is_invariant", 1);
    expect_feature(body, 2, "yes.leaves_loop", 1);
}

Test(features, tell_what_a_callee_in_the_chunk_returns) {
    Prototype *prototype =
        first_function_of("function f(a) if test(a) then g() end end "
                          "function test(x) if x == 1 then return true end return false end");
    cr_expect_eq(value_in(prototype, 0, "left.callee_returns=true"), 1);
    cr_expect_eq(value_in(prototype, 0, "left.callee_false_share"), 0.5F);
}

Test(features, take_names_of_any_length) {
    Prototype *prototype =
        function_with_body("if t.LONGlongLONGlongLONGlongLONGlongLONGlong then f() end");
    cr_expect_eq(value_in(prototype, 0, "left.name=longlong"), 1);
    prototype = function_with_body("if t.abcdefghijklmnopqrstuvwxyz then f() end");
    cr_expect_eq(value_in(prototype, 0, "left.name=abcdefghijklmno"), 1);
}
