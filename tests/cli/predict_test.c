/* `tvm predict`, and the options that choose or overrule the predictor in a run. */
#include "profiler/log.h"
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

static const char script[] = "local hits = 0\n"
                             "for i = 1, 3000 do\n"
                             "\tif i % 3 == 0 then hits = hits + 1 end\n"
                             "    if i < 0 then error('never') end\n"
                             "end\n"
                             "print(hits)\n";

static void write_script(void) {
    scratch_write("s.lua", script);
}

TestSuite(predict, .init = write_script);

/* Of a static run with one more option: the row of the `if` on line 3. */
static LogRow logged_row(const char *option, Log *log) {
    RunResult result = RUN_TVM("--profile=static", "--max-tier=1", "--log=l.csv", option, "s.lua");
    cr_assert_eq(result.status, 0, "%s", result.err);
    char error[LOG_ERROR_SIZE];
    cr_assert(log_read(log, scratch_path("l.csv"), error), "%s", error);
    uint32_t i = 0;
    while (i < log->rows.count &&
           (log->rows.items[i].line != 3 || log->rows.items[i].kind != ROW_IF))
        i++;
    cr_assert_lt(i, log->rows.count);
    return log->rows.items[i];
}

static double number_in(const json_t *json, const char *key) {
    return json_number_value(json_object_get(json, key));
}

Test(predict, annotates_the_source_without_running_it) {
    RunResult result = RUN_TVM("predict", "s.lua");
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect(text_contains(result.out,
                            "    4 |     if i < 0 then error('never') end\n"
                            "      |          ^ true 0.001  (4:10)  guard: error path\n"),
              "%s", result.out);
    cr_expect(text_contains(result.out, "      | \t         ^ true 0."));
    cr_expect(!text_contains(result.out, "\n1000\n"));
}

Test(predict, reads_a_file_as_windows_saves_it) {
    scratch_write("a.lua", "#!/bin/lua\nif x then\n f()\nend\n");
    scratch_write("b.lua", "\xEF\xBB\xBF#!/bin/lua\r\nif x then\r\n f()\r\nend");
    cr_expect_str_eq(RUN_TVM("predict", "b.lua").out, RUN_TVM("predict", "a.lua").out);
}

Test(predict, explains_what_a_run_is_told) {
    static const char *const predictors[] = {"--predictor=model", "--predictor=heuristics"};
    for (size_t i = 0; i < COUNT_OF(predictors); i++) {
        Log log = {0};
        LogRow row = logged_row(predictors[i], &log);
        cr_expect_eq(row.model >= 0, i == 0);
        cr_expect(text_contains(log.run, i == 0 ? "model=built-in" : "model=heuristics"));
        RunResult result =
            RUN_TVM("predict", predictors[i], "--json", "--explain", row.site, "s.lua");
        json_t *json = json_loads(result.out, 0, NULL);
        const json_t *site = json_array_get(json_object_get(json, "sites"), 0);
        cr_expect_float_eq(number_in(site, "predicted"), row.predicted, 1e-4);

        double log_odds = number_in(site, "start");
        const json_t *reasons = json_object_get(site, "reasons");
        for (size_t k = 0; k < json_array_size(reasons); k++)
            log_odds += number_in(json_array_get(reasons, k), "log_odds");
        cr_expect_float_eq(1 / (1 + exp(-log_odds)),
                           number_in(site, i == 0 ? "model" : "heuristics"), 1e-4);
        json_decref(json);
        log_free(&log);
    }
    cr_expect(text_contains(RUN_TVM("predict", "--explain=s.lua:4", "s.lua").out,
                            "guard      error path"));
}

Test(predict, overrides_one_site_by_name_or_by_position) {
    Log log = {0};
    char by_name[64];
    snprintf(by_name, sizeof by_name, "--override=%s=0.875", logged_row("-W", &log).site);
    const char *const options[] = {by_name, "--override=s.lua:3=0.875",
                                   "--override=./s.lua:3:11=.875"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        log_free(&log);
        log = (Log){0};
        LogRow row = logged_row(options[i], &log);
        cr_expect_eq(row.predicted, 0.875, "%s", options[i]);
        cr_expect_str_eq(row.guard, "override");
    }
    log_free(&log);
}

Test(predict, gives_the_same_result_whatever_is_forced) {
    static const char *const modes[] = {"--profile=static", "--profile=dynamic"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        RunResult result = RUN_TVM(modes[i], "--compile-after=100", "--override=3=0",
                                   "--override=2=1", "--override=4=1", "--stats=s.json", "s.lua");
        cr_expect_str_eq(result.out, "1000\n");
        cr_expect_gt(scratch_json_number("s.json", "compiled"), 0);
    }
}

Test(predict, spends_nothing_on_code_that_stays_cold) {
    RUN_TVM("--profile=static", "--stats=s.json", "-e", "if arg then print(1) end");
    cr_expect_eq(scratch_json_number("s.json", "profile_seconds"), 0);
    RUN_TVM("--profile=static", "--stats=s.json", "--compile-after=100", "s.lua");
    cr_expect_gt(scratch_json_number("s.json", "profile_seconds"), 0);
}

static void expect_complaint(RunResult result, int status, const char *part) {
    cr_expect_eq(result.status, status, "%s", part);
    cr_expect(text_contains(result.err, part), "%s", result.err);
}

Test(predict, names_the_cause_of_each_mistake) {
    scratch_write("bad.lua", "if then");
    expect_complaint(RUN_TVM("predict"), 2, "needs one script");
    expect_complaint(RUN_TVM("predict", "none.lua"), 1, "cannot open none.lua");
    expect_complaint(RUN_TVM("predict", "bad.lua"), 1, "bad.lua:1:");
    expect_complaint(RUN_TVM("predict", "."), 1, "not a regular file");
    expect_complaint(RUN_TVM("predict", "--explain=1", "s.lua"), 1, "no branch at 1");
    expect_complaint(RUN_TVM("predict", "--explain=x", "s.lua"), 2, "--explain takes");
    expect_complaint(RUN_TVM("--predictor=guess", "s.lua"), 2, "model, heuristics or branches");
    expect_complaint(RUN_TVM("--predictor=heuristics", "--model=m", "s.lua"), 2, "exclude");
    expect_complaint(RUN_TVM("--profile=static", "--model=s.lua", "s.lua"), 1, "not a model");
    expect_complaint(RUN_TVM("--override=s.lua:3=2", "s.lua"), 2, "from 0 to 1");
    expect_complaint(RUN_TVM("--override=s.lua:3=nan", "s.lua"), 2, "from 0 to 1");
    expect_complaint(RUN_TVM("--override=s.lua=1", "s.lua"), 2, "SITE=P");
    expect_complaint(RUN_TVM("--override=other_s.lua:3=1", "s.lua"), 0, "fits no branch");
}

Test(predict, can_leave_out_all_but_branches) {
    scratch_write("s.lua",
                  "function double(x) return 2 * x end\n"
                  "function call(t) return t.double(1) + 1 end for i = 1, 9 do call(_G) end");
    RUN_TVM("--profile=static", "--compile-after=2", "--no-osr", "--stats=all.json", "s.lua");
    RUN_TVM("--profile=static", "--compile-after=2", "--no-osr", "--predictor=branches",
            "--stats=branches.json", "s.lua");
    cr_expect_eq(scratch_json_number("all.json", "inlined"), 1);
    cr_expect_eq(scratch_json_number("branches.json", "inlined"), 0);
}
