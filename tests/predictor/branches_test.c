/* What the heuristics make of Lua's idioms. */
#include "predictor/heuristics.h"
#include "predictor/predictor.h"
#include "tests/support/prototypes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

typedef struct Verdict {
    double holds; /* the probability of the condition as written */
    char reasons[256];
} Verdict;

static Verdict judge_branch(Prototype *prototype, int earlier) {
    uint32_t pc = find_branch(prototype, earlier);
    Terms terms = terms_build(prototype);
    BranchFeatures *features = features_extract(&terms);
    BranchPrediction prediction = heuristics_predict(&features[prototype->site_of[pc]]);
    free(features);
    terms_free(&terms);

    double jump = prediction.jump_probability;
    Verdict verdict = {.holds = prototype->code[pc].flags & FLAG_HOLDS_ON_JUMP ? jump : 1 - jump};
    size_t length = 0;
    for (unsigned i = 0; i < prediction.reason_count; i++)
        length += (size_t)snprintf(verdict.reasons + length, sizeof verdict.reasons - length,
                                   "%s%s", i > 0 ? ", " : "", prediction.reasons[i].heuristic);
    return verdict;
}

static void expect_branch(const char *body, int earlier, const char *reasons, double holds) {
    Verdict verdict = judge_branch(function_with_body(body), earlier);
    cr_expect_str_eq(verdict.reasons, reasons, "%s: because of '%s'", body, verdict.reasons);
    cr_expect_float_eq(verdict.holds, holds, 1e-3, "%s: %g", body, verdict.holds);
}

Test(heuristics, expect_every_kind_of_loop_to_go_on) {
    expect_branch("while a == 1 do f() end", 0, "loop", 0.88);
    expect_branch("repeat f() until a", 0, "loop", 0.88);
    expect_branch("for i = 1, a do end", 1, "loop", 0.88);
    expect_branch("for k in pairs(t) do end", 0, "loop", 0.88);
}

Test(heuristics, count_the_trips_between_literal_bounds) {
    expect_branch("for i = 1, 4 do end", 0, "counted loop", 0.999);
    expect_branch("for i = 1, 4 do end", 1, "counted loop", 0.75);
    expect_branch("for i = 1, 2 do end", 1, "counted loop", 0.5);
    expect_branch("local n = 100 for i = n, 1, -10 do end", 1, "counted loop", 0.9);
    expect_branch("local n = 100 n = a for i = 1, n do end", 1, "loop", 0.88);
    expect_branch("for i = 1, 4, 0 do end", 1, "loop", 0.88);
}

Test(heuristics, expect_to_stay_in_a_loop_and_to_enter_one) {
    expect_branch("while true do if a < b then break end end c = c or 1", 0, "loop exit", 0.2);
    expect_branch("if a < b then for i = 1, c do end end", 0, "loop header", 0.75);
}

Test(heuristics, expect_no_error) {
    expect_branch("if a ~= 1 then error('bad') end", 0, "error path", 0.001);
    expect_branch("if a then f() else assert(false) end", 0, "error path", 0.999);
    expect_branch("if a then error(b and 'x' or 'y') end", 0, "error path", 0.001);
    expect_branch("local fail = error if a then fail() end", 0, "error path", 0.001);
    expect_branch("assert(a == 1 and b)", 0, "assert", 0.999);
    expect_branch("if b < c then t.error() end", 0, "call", 0.22);
}

Test(heuristics, know_an_upvalue_by_its_name) {
    Prototype *prototype =
        first_function_of("local error = error return function(a) if a then error() end end");
    Verdict verdict = judge_branch(prototype, 0);
    cr_expect_str_eq(verdict.reasons, "error path");
}

Test(heuristics, read_comparisons_either_way_round) {
    expect_branch("if a == 'x' then b = 1 end", 0, "opcode", 0.16);
    expect_branch("if 7 ~= a then b = 1 end", 0, "opcode", 0.84);
    expect_branch("if a < 0 then b = 1 end", 0, "opcode", 0.16);
    expect_branch("if a >= 0 then b = 1 end", 0, "opcode", 0.84);
    expect_branch("if not (0 < a) then b = 1 end", 0, "opcode", 0.16);
    expect_branch("if a == c then b = 1 end", 0, "pointer", 0.4);
    expect_branch("if a < c then b = 1 end", 0, "", 0.5);
}

Test(heuristics, expect_values_to_be_there_and_of_the_tested_type) {
    expect_branch("if a == nil then b = 1 end", 0, "nil test", 0.4);
    expect_branch("if not a then b = 1 end", 0, "nil test", 0.4);
    expect_branch("local kind = type(a) if kind == 'table' then b = 1 end", 0, "type check", 0.65);
    expect_branch("return t[a] or 0", 0, "default", 0.75);
    expect_branch("return a and b or c", 1, "selection", 0.95);
    expect_branch("return a and b + 1 or c", 1, "never false", 0.999);
}

Test(heuristics, avoid_calls_stores_and_early_returns) {
    expect_branch("if a < b then f() end g()", 0, "call", 0.22);
    expect_branch("if a < b then t.x = 1 end", 0, "store", 0.45);
    expect_branch("if a < b then return end if c then b = 1 end", 0, "return", 0.28);
    expect_branch("if a < b then return nil, 'why' end return c", 0, "failure", 0.1);
}

Test(heuristics, combine_by_dempster_and_shafer) {
    expect_branch("if a then b = a.x end", 0, "nil test, use",
                  0.6 * 0.62 / (0.6 * 0.62 + 0.4 * 0.38));
    expect_branch("if a ~= 1 then f() end", 0, "opcode, call",
                  0.84 * 0.22 / (0.84 * 0.22 + 0.16 * 0.78));
}

Test(heuristics, are_never_certain) {
    Prototype *prototype = function_with_body("for i = 1, 1 do end for i = 1, 1e18 do end "
                                              "for i = 1, 0 do end if a then error() end");
    Profile *profile = predictor_profile(prototype);
    for (int i = 0; i < 7; i++) {
        const SiteProfile *site = profile_site(profile, find_branch(prototype, i));
        cr_expect_eq(site->evidence, EVIDENCE_PREDICTED);
        cr_expect(site->jump_probability > 0 && site->jump_probability < 1);
    }
    profile_free(profile);
}

Test(heuristics, give_frequencies_also_for_a_very_long_function) {
    Prototype *prototype = function_with_repeats("", "if a == 1 or b then c = c + 1 end", 30000,
                                                 "for i = 1, 10 do t.x = i end");
    Profile *profile = predictor_profile(prototype);
    cr_expect_float_eq(profile->frequencies[find_instruction(prototype, OP_SET_FIELD, 0)], 10, 0.1);
    profile_free(profile);
}
