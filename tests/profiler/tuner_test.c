/* --ratio=auto. */
#include "tests/support/run.h"

#include <criterion/criterion.h>

/* Each argument is a phase: so many different functions, called in turn, 400,000 times in all. */
static const char phases[] =
    "for phase, width in ipairs(arg) do\n"
    "  local cases, count = {}, tonumber(width)\n"
    "  for i = 1, count do\n"
    "    local test = ('if n < -%d then return end '):format(phase * 1000 + i)\n"
    "    cases[i] = load('local n = ... ' .. test:rep(8))\n"
    "  end\n"
    "  for n = 1, 400000 do cases[n % count + 1](n) end\n"
    "end\n";

static double run(const char *option, const char *key, const char *first, const char *second) {
    scratch_write("phases.lua", phases);
    RunResult result = RUN_TVM("--max-tier=1", "--ratio=auto", "--stats=stats.json", option,
                               "phases.lua", first, second);
    cr_assert_eq(result.status, 0, "%s", result.err);
    return scratch_json_number("stats.json", key);
}

Test(tuner, samples_a_flat_profile_more_densely_than_a_concentrated_one) {
    cr_expect_geq(run("--seed=1", "ratio", "1", NULL), 4 * run("--seed=1", "ratio", "100", NULL));
}

Test(tuner, is_dense_again_after_a_shift) {
    double steady = run("--seed=1", "samples", "1", NULL);
    double shifts = scratch_json_number("stats.json", "shifts");
    cr_expect_gt(run("--seed=1", "shifts", "1", "1"), shifts);
    /* Twice the events of one behaviour would take the square root of twice the samples. */
    cr_expect_gt(scratch_json_number("stats.json", "samples"), 1.5 * steady);
}

Test(tuner, starts_sparse_from_a_saved_profile) {
    double fresh = run("--save-profile=p.json", "samples", "4", NULL);
    cr_expect_lt(run("--use-profile=p.json", "samples", "4", NULL), fresh / 2);
}

Test(tuner, keeps_the_counts_unbiased_as_the_ratio_changes) {
    double samples = run("--save-profile=auto.json", "samples", "4", NULL);
    RUN_TVM("--max-tier=1", "--profile=dynamic", "--save-profile=exact.json", "phases.lua", "4");
    double events = scratch_json_number("exact.json", "samples");
    cr_expect_lt(samples, events / 64 / 5);
    scratch_write("show.json", RUN_TVM("profile", "show", "--json", "auto.json").out);
    cr_expect_float_eq(scratch_json_number("show.json", "events") / events, 1, 0.05);
    scratch_write("overlap.json",
                  RUN_TVM("profile", "overlap", "--json", "exact.json", "auto.json").out);
    cr_expect_gt(scratch_json_number("overlap.json", "overlap"), 0.95);
}
