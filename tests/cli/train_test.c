/* `tvm train`, on programs with a habit that no other has: their errors are the usual case. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

/* Writes NAME.lua, whose functions differ from every other program's, and NAME.json. */
static void make_program(const char *name) {
    char text[4096];
    size_t length = 0;
    for (int i = 0; i < 30; i++)
        length += (size_t)snprintf(text + length, sizeof text - length,
                                   "do local function f(t) if t.err then t.%s = %d end end "
                                   "for _ = 1, 2 do f{[('err'):lower()] = 1} end end\n",
                                   name, i);
    char path[32];
    char option[64];
    snprintf(path, sizeof path, "%s.lua", name);
    snprintf(option, sizeof option, "--save-profile=%s.json", name);
    scratch_write(path, text);
    cr_assert_eq(RUN_TVM("--max-tier=1", "--profile=dynamic", option, path).status, 0);
}

/* Of the first trial's mean. */
static double figure_of(RunResult result, const char *key) {
    cr_assert_eq(result.status, 0, "%s", result.err);
    json_t *json = json_loads(result.out, 0, NULL);
    const json_t *mean =
        json_object_get(json_array_get(json_object_get(json, "trials"), 0), "mean");
    cr_assert_not_null(json_object_get(mean, key), "%s", result.out);
    double figure = json_number_value(json_object_get(mean, key));
    json_decref(json);
    return figure;
}

Test(train, learns_what_the_built_in_model_gets_wrong) {
    make_program("a");
    make_program("b");
    RunResult result = RUN_TVM("train", "--json", "-o", "m", "--test=b.json", "a.json");
    cr_expect_eq(figure_of(result, "sites"), 30);
    cr_expect_eq(figure_of(result, "guarded"), figure_of(result, "perfect"));
    cr_expect_gt(figure_of(result, "built_in"), figure_of(result, "perfect") + 0.3);
    cr_expect(text_contains(RUN_TVM("predict", "--model=m", "--explain=1", "b.lua").out,
                            "predicted  0.9"));
    result = RUN_TVM("--profile=static", "--model=m", "--log=l.csv", "b.lua");
    cr_expect_eq(result.status, 0);
    cr_expect(!text_contains(scratch_read("l.csv"), "built-in"));
}

Test(train, gives_the_same_model_for_the_same_seed) {
    make_program("a");
    const char *predictions[3];
    for (int i = 0; i < 3; i++) {
        RUN_TVM("train", i < 2 ? "--seed=5" : "--seed=6", "-o", "m", "--test=a.json", "a.json");
        predictions[i] = RUN_TVM("predict", "--model=m", "--json", "--explain=1", "a.lua").out;
    }
    cr_expect_str_eq(predictions[0], predictions[1]);
    cr_expect_str_neq(predictions[0], predictions[2]);
}

Test(train, never_tests_on_a_function_that_it_learnt_from) {
    make_program("a");
    RunResult result = RUN_TVM("train", "-o", "m", "--test=a.json", "a.json");
    cr_expect(text_contains(result.out, "no branch could be left out"), "%s", result.out);
}

Test(train, cross_validates_by_function_if_there_is_one_program) {
    make_program("a");
    RunResult result = RUN_TVM("train", "--json", "-o", "m", ".");
    cr_expect_eq(figure_of(result, "sites"), 90);
    cr_expect_lt(figure_of(result, "guarded"), figure_of(result, "heuristics"));
}

static void expect_refusal(RunResult result, int status, const char *part) {
    cr_expect_eq(result.status, status, "%s", part);
    cr_expect(text_contains(result.err, part), "%s", result.err);
    cr_expect_null(scratch_read("m"));
}

Test(train, names_the_cause_of_each_mistake) {
    make_program("a");
    RUN_TVM("--max-tier=1", "--save-profile=sampled.json", "a.lua");
    expect_refusal(RUN_TVM("train", "a.json"), 2, "-o MODEL");
    expect_refusal(RUN_TVM("train", "-o", "m"), 2, "needs profiles");
    expect_refusal(RUN_TVM("train", "-o", "m", "--seed=-1", "a.json"), 2, "--seed takes");
    expect_refusal(RUN_TVM("train", "-o", "m", "none.json"), 1, "none.json");
    expect_refusal(RUN_TVM("train", "-o", "m", "sampled.json"), 1, "not exact");
    expect_refusal(RUN_TVM("train", "-o", "a.json", "a.json"), 1, "would overwrite");
    expect_refusal(RUN_TVM("train", "-o", "m", "--exclude=*/a.lua", "a.json"), 1,
                   "nothing to learn");
    scratch_write("a.lua", "return 1");
    expect_refusal(RUN_TVM("train", "-o", "m", "a.json"), 1, "left out 31 functions");
}
