/* What the heuristics make of Lua's idioms. */
#include "predictor/features.h"
#include "predictor/heuristics.h"
#include "tests/support/prototypes.h"

#include <criterion/criterion.h>
#include <string.h>

typedef struct Verdict {
    double holds; /* the probability of the condition as written */
    char reasons[256];
} Verdict;

static Verdict verdict_on(Prototype *prototype, int earlier) {
    uint32_t pc = find_branch(prototype, earlier);
    Terms terms = terms_build(prototype);
    Extractor extractor = extractor_open(&terms);
    BranchPrediction prediction = heuristics_predict(extractor_branch(&extractor, pc));
    extractor_close(&extractor);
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
    Verdict verdict = verdict_on(function_with_body(body), earlier);
    cr_expect_str_eq(verdict.reasons, reasons, "%s: because of '%s'", body, verdict.reasons);
    cr_expect_float_eq(verdict.holds, holds, 1e-3, "%s: %g", body, verdict.holds);
}

static void expect_lean_in(Prototype *prototype, const char *reasons, bool holds) {
    Verdict verdict = verdict_on(prototype, 0);
    cr_expect_str_eq(verdict.reasons, reasons, "'%s', not '%s'", verdict.reasons, reasons);
    cr_expect(holds ? verdict.holds > 0.5 : verdict.holds < 0.5, "%s: %g", reasons, verdict.holds);
}

/* For the heuristics whose strengths are fitted, and so may change. */
static void expect_lean(const char *body, const char *reasons, bool holds) {
    expect_lean_in(function_with_body(body), reasons, holds);
}

Test(heuristics, expect_every_kind_of_loop_to_go_on) {
    expect_branch("while a == 1 do f() end", 0, "loop", 0.82);
    expect_branch("repeat f() until a", 0, "loop", 0.82);
    expect_branch("for i = 1, a do end", 1, "loop", 0.82);
    expect_branch("for k in pairs(t) do end", 0, "loop", 0.82);
}

Test(heuristics, count_the_trips_between_literal_bounds) {
    expect_branch("for i = 1, 4 do end", 0, "counted loop", 0.999);
    expect_branch("for i = 1, 4 do end", 1, "counted loop", 0.75);
    expect_branch("for i = 1, 2 do end", 1, "counted loop", 0.5);
    expect_branch("local n = 100 for i = n, 1, -10 do end", 1, "counted loop", 0.9);
    expect_branch("local n = 100 n = a for i = 1, n do end", 1, "loop", 0.82);
    expect_branch("for i = 1, 4, 0 do end", 1, "loop", 0.82);
}

Test(heuristics, expect_no_error) {
    expect_branch("if a ~= 1 then error('bad') end", 0, "error path", 0.001);
    expect_branch("if a then f() else assert(false) end", 0, "error path", 0.999);
    expect_branch("if a then error(b and 'x' or 'y') end", 0, "error path", 0.001);
    expect_branch("local fail = error if a then fail() end", 0, "error path", 0.001);
    expect_branch("assert(a == 1 and b)", 0, "assert", 0.999);
    expect_lean("if b < c then t.error() end", "call", false);
}

Test(heuristics, know_an_upvalue_by_its_name) {
    Prototype *prototype =
        first_function_of("local error = error return function(a) if a then error() end end");
    Verdict verdict = verdict_on(prototype, 0);
    cr_expect_str_eq(verdict.reasons, "error path");
}

Test(heuristics, know_a_helper_that_only_raises) {
    expect_lean_in(first_function_of("local bad function f(a) if a then bad(a) end end "
                                     "function bad(x) error('no ' .. x) end"),
                   "error path", false);
    expect_lean_in(first_function_of("local bad function f(a, b) if a < b then bad() end end "
                                     "function bad(x) if x then error() end end"),
                   "call", false);
}

Test(heuristics, read_comparisons_either_way_round) {
    expect_lean("if a == 'x' then b = 1 end", "opcode", false);
    expect_lean("if 7 ~= a then b = 1 end", "opcode", true);
    expect_lean("if a < 0 then b = 1 end", "opcode", false);
    expect_lean("if a >= 0 then b = 1 end", "opcode", true);
    expect_lean("if not (0 < a) then b = 1 end", "opcode", false);
    expect_lean("if a == c then b = 1 end", "pointer", false);
    expect_lean("if a <= #t then b = 1 end", "bound", true);
    expect_lean("if t.maxSize < a then b = 1 end", "bound", false);
    expect_branch("if a < c then b = 1 end", 0, "", 0.5);
    expect_branch("if a % 20 ~= 0 then f() end", 0, "remainder", 0.95);
}

Test(heuristics, expect_values_to_be_there) {
    expect_lean("if a == nil then b = 1 end", "negation", false);
    expect_lean("if not a then b = 1 end", "negation", false);
    expect_lean("if type(a) ~= 'table' then b = 1 end", "negation", false);
    expect_lean("if a then b = a.x end", "use", true);
    expect_lean("return t[a] or 0", "default", true);
    expect_branch("return a and b or c", 1, "selection", 0.96);
    expect_branch("return a and b + 1 or c", 1, "never false", 0.999);
}

Test(heuristics, read_names) {
    expect_lean("local isDebug = t[a] if isDebug then b = 1 end", "rare name", false);
    expect_lean("local next_node = t[a] if next_node then b = 1 end", "usual name", true);
    expect_lean("if a:find(c) then b = 1 end", "search", false);
}

Test(heuristics, look_at_the_rest_of_the_chunk) {
    expect_lean("if t.wide then b = 1 end", "flag, never set", false);
    expect_lean_in(
        first_function_of("function f(t, b) if t.wide then b = 1 end end f{wide = true}"), "flag",
        false);
    expect_lean_in(first_function_of("function f(b, wide) if wide then b = 1 end end f(1)"),
                   "left out", false);
}

Test(heuristics, avoid_the_side_that_does_the_unusual) {
    expect_lean("while true do if a < b then break end end c = c or 1", "loop exit", false);
    expect_lean("if a < b then f() end g()", "call", false);
    expect_lean("if a < b then return 1 end if c then b = 1 end", "return", false);
    expect_lean("if a < b then return end return c", "give up", false);
    expect_lean("if a < b then return false, 'why' end return c", "failure", false);
    expect_lean("if a < b then c = 'this is too small' end", "message", false);
    expect_lean("if a < b then a = b end", "record", false);
}

Test(heuristics, combine_by_dempster_and_shafer) {
    double opcode = verdict_on(function_with_body("if a ~= 1 then b = 1 end"), 0).holds;
    double call = verdict_on(function_with_body("if a < b then f() end"), 0).holds;
    expect_branch("if a ~= 1 then f() end", 0, "opcode, call",
                  opcode * call / (opcode * call + (1 - opcode) * (1 - call)));
}
