/* What the guards make of a model that is as wrong as it can be, and the predictor as a whole. */
#include "predictor/features.h"
#include "predictor/guards.h"
#include "predictor/predictor.h"
#include "profiler/sites.h"
#include "tests/support/prototypes.h"

#include <criterion/criterion.h>

/* Both probabilities are of the condition as written. */
static void expect_guard(const char *body, int earlier, double model, const char *guard,
                         double holds) {
    Prototype *prototype = function_with_body(body);
    uint32_t pc = find_branch(prototype, earlier);
    Terms terms = terms_build(prototype);
    Extractor extractor = extractor_open(&terms);
    Guarded guarded =
        guards_apply(extractor_branch(&extractor, pc), site_orient(prototype->code[pc], model));
    extractor_close(&extractor);
    terms_free(&terms);
    cr_expect_str_eq(guarded.guard ? guarded.guard : "", guard, "%s: %s", body, guarded.guard);
    cr_expect_float_eq(site_orient(prototype->code[pc], guarded.jump_probability), holds, 1e-9,
                       "%s", body);
}

Test(guards, make_every_loop_run) {
    expect_guard("while a do f() end", 0, 0.1, "loop runs", 0.6);
    expect_guard("while a and b do f() end", 0, 0.1, "loop runs", 0.6);
    expect_guard("while a and b do f() end", 1, 0.1, "loop runs", 0.6);
    expect_guard("repeat f() until a", 0, 0.1, "loop runs", 0.6);
    expect_guard("for i = 1, a do end", 0, 0.1, "loop runs", 0.6);
    expect_guard("for i = 1, a do end", 1, 0.1, "loop runs", 0.6);
    expect_guard("for k in pairs(t) do end", 0, 0.1, "loop runs", 0.6);
    expect_guard("while a do f() end", 0, 0.7, "", 0.7);
    expect_guard("while a or b do f() end", 0, 0.1, "", 0.1);
}

Test(guards, count_literal_trips) {
    expect_guard("for i = 1, 50 do end", 0, 0.5, "counted loop", 0.999);
    expect_guard("for i = 1, 50 do end", 1, 0.5, "counted loop", 0.98);
}

Test(guards, keep_error_paths_cold) {
    expect_guard("if a then error('x') end", 0, 0.9, "error path", 0.001);
    expect_guard("if a then f() else error('x') end", 0, 0.1, "error path", 0.999);
    expect_guard("if a or b then os.exit(1) end", 0, 0.9, "error path", 0.001);
    expect_guard("assert(a and b)", 0, 0.1, "error path", 0.999);
    expect_guard("if a then error('x') else error('y') end", 0, 0.9, "", 0.9);
}

Test(guards, know_what_cannot_be_false) {
    expect_guard("return a and b + 1 or c", 1, 0.2, "never false", 0.999);
}

Test(guards, clamp_extremes) {
    expect_guard("if a then f() end", 0, 1, "clamp", 0.995);
    expect_guard("if a then f() end", 0, 0, "clamp", 0.005);
    expect_guard("while a do f() end", 0, 1, "clamp", 0.995);
}

Test(predictor, is_never_certain_and_keeps_the_raw_output) {
    Prototype *prototype = function_with_body("for i = 1, 1 do end for i = 1, 1e18 do end "
                                              "for i = 1, 0 do end if a then error() end");
    Profile *profile = predictor_profile(prototype);
    for (int i = 0; i < 7; i++) {
        const SiteProfile *site = profile_site(profile, find_branch(prototype, i));
        cr_expect_eq(site->evidence, EVIDENCE_PREDICTED);
        cr_expect(site->jump_probability > 0 && site->jump_probability < 1);
        cr_expect(site->model_probability >= 0 && site->model_probability <= 1);
        cr_expect_eq(site->guard != NULL, site->model_probability != site->jump_probability);
    }
    profile_free(profile);
}

Test(predictor, gives_frequencies_also_for_a_very_long_function) {
    Prototype *prototype = function_with_repeats("", "if a == 1 or b then c = c + 1 end", 10000,
                                                 "for i = 1, 10 do t.x = i end");
    Profile *profile = predictor_profile(prototype);
    cr_expect_float_eq(profile->frequencies[find_instruction(prototype, OP_SET_FIELD, 0)], 10, 0.1);
    profile_free(profile);
}
