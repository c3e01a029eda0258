/* `tvm bench`, run as a user would. No test depends on how long a run takes. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

TestSuite(bench, .timeout = 120);

static json_t *report_of(RunResult result) {
    json_t *report = json_loads(result.out, 0, NULL);
    cr_assert_not_null(report, "not JSON: %s%s", result.out, result.err);
    return report;
}

static json_t *item(const json_t *object, const char *key, size_t index) {
    json_t *found = json_array_get(json_object_get(object, key), index);
    cr_assert_not_null(found, "there is no %s[%zu]", key, index);
    return found;
}

static json_t *cell(const json_t *report, size_t program, size_t row) {
    return item(item(report, "programs", program), "rows", row);
}

static const char *text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* NaN for null. */
static double number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    cr_assert_not_null(value, "there is no %s", key);
    return json_is_null(value) ? NAN : json_number_value(value);
}

static void write_peer(const char *name, const char *commands) {
    char script[256];
    snprintf(script, sizeof script, "#!/bin/sh\n%s\n", commands);
    scratch_write(name, script);
    cr_assert_eq(chmod(scratch_path(name), 0700), 0);
}

static void expect_error(RunResult result, int status, const char *message) {
    cr_expect_eq(result.status, status, "%s", result.err);
    cr_expect(text_contains(result.err, message), "expected '%s' in: %s", message, result.err);
}

Test(bench, has_a_row_for_each_tier_and_mode_and_no_progress_off_a_terminal) {
    scratch_write("a.lua", "print('from the script')");
    RunResult result = RUN_TVM("bench", "--runs=1", "a.lua");
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect_str_empty(result.err);
    cr_expect_not(text_contains(result.out, "from the script"));
    const char *const *part =
        RUN_LIST("median", "miss rate", "\ntier0 ", "1.00x", "\ntier1-dynamic ", "\ntier1-random ",
                 "\nnone ", "\nstatic ", "\ndynamic ", "\nrandom ");
    for (const char *rest = result.out; *part; part++) {
        rest = strstr(rest, *part);
        cr_assert_not_null(rest, "'%s' is missing or misplaced in: %s", *part, result.out);
    }
}

Test(bench, interleaves_rows_and_rotates_their_order) {
    scratch_write("a.lua", "io.open('order', 'a'):write(ROW or 't'):close()");
    write_peer("peer", "printf p >>order");
    RunResult result = RUN_TVM("bench", "--no-log", "--only=tier0", "--variant=-e 'ROW = \"v\"'",
                               "--peer=./peer", "a.lua");
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect_str_eq(scratch_read("order"), "ptvtvpvpt");
}

Test(bench, leaves_options_after_the_script_to_the_script) {
    scratch_write("bench", "assert(#arg == 2 and arg[1] == '--json' and arg[2] == 'a $b')");
    RunResult result = RUN_TVM("bench", "--runs=1", "--only=tier0", "bench", "--json", "a $b");
    cr_expect_eq(result.status, 0, "%s", result.err);
    cr_expect(text_contains(result.out, "\ntier0 "));
}

Test(bench, derives_median_spread_and_ratio_from_the_times) {
    scratch_write("a.lua", "");
    json_t *report = report_of(RUN_TVM("bench", "--json", "--only=tier0,tier1-random", "a.lua"));
    const json_t *row = cell(report, 0, 1);
    cr_assert_eq(json_array_size(json_object_get(row, "times")), 3);
    double sum = 0, least = INFINITY, most = 0;
    for (size_t i = 0; i < 3; i++) {
        double seconds = json_number_value(item(row, "times", i));
        sum += seconds;
        least = fmin(least, seconds);
        most = fmax(most, seconds);
    }
    double median = sum - least - most;
    cr_expect_float_eq(number(row, "seconds"), median, 1e-9);
    cr_expect_float_eq(number(row, "spread"), (most - least) / median, 1e-6);
    cr_expect_float_eq(number(row, "ratio"), number(cell(report, 0, 0), "seconds") / median, 1e-6);
    json_decref(report);
}

Test(bench, measures_each_childs_own_peak_memory) {
    scratch_write("a.lua", "local text = ('x'):rep(BYTES or 1)");
    json_t *report = report_of(RUN_TVM("bench", "--json", "--runs=2", "--no-log", "--only=tier0",
                                       "--variant=-e BYTES=200000000", "a.lua"));
    cr_expect_lt(number(cell(report, 0, 0), "peak_bytes"), 1e8);
    cr_expect_gt(number(cell(report, 0, 1), "peak_bytes"), 2e8);
    json_decref(report);
}

Test(bench, counts_the_cpu_time_of_a_process_that_the_engine_did_not_wait_for) {
    /* The orphan uses a known amount of CPU time, and says when it has. */
    scratch_write("a.lua", "while os.clock() < 0.2 do end io.open('done', 'w'):close()");
    write_peer("peer", "(\"$TVM\" --max-tier=0 a.lua &); until [ -e done ]; do sleep 0.05; done");
    json_t *report =
        report_of(RUN_TVM("bench", "--json", "--runs=1", "--only=", "--peer=./peer", "a.lua"));
    cr_expect_geq(number(cell(report, 0, 0), "cpu_seconds"), 0.19);
    json_decref(report);
}

Test(bench, gives_compiler_figures_and_the_miss_rate_of_compiled_sites) {
    scratch_write("a.lua", "local function f(i) if i % 4 == 0 then return 1 end return 0 end\n"
                           "for i = 1, 10000 do f(i) end");
    json_t *report = report_of(RUN_TVM("bench", "--json", "--runs=1", "--only=tier0",
                                       "--variant=--profile=dynamic --compile-after=100", "a.lua"));
    cr_expect_eq(number(cell(report, 0, 0), "compiled"), 0);
    cr_expect(isnan(number(cell(report, 0, 0), "miss_rate")));
    const json_t *row = cell(report, 0, 1);
    cr_expect_geq(number(row, "compiled"), 1);
    cr_expect_gt(number(row, "compile_seconds"), 0);
    /* The test misses one time in four, and the loop, which runs as often, almost never. */
    cr_expect_float_eq(number(row, "miss_rate"), 0.125, 0.01);
    json_decref(report);
}

Test(bench, names_the_line_on_which_outputs_differ) {
    scratch_write("a.lua", "print('same') print(OTHER)");
    RunResult result = RUN_TVM("bench", "--only=tier0", "--variant=-e OTHER=1", "a.lua");
    expect_error(result, 1, "under -e OTHER=1 differs on line 2");
    cr_expect(text_contains(result.out, "differs"));
    result = RUN_TVM("bench", "--status-only", "--only=tier0", "--variant=-e OTHER=1", "a.lua");
    cr_expect_eq(result.status, 0, "%s", result.err);
}

Test(bench, notices_an_output_that_is_cut_short) {
    scratch_write("a.lua", "print(1)");
    write_peer("peer", "echo 1; echo 2");
    expect_error(RUN_TVM("bench", "--only=tier0", "--peer=./peer", "a.lua"), 1, "on line 2");
}

Test(bench, quotes_the_error_of_a_script_that_fails) {
    scratch_write("a.lua", "error('no luck')");
    RunResult result = RUN_TVM("bench", "--status-only", "--only=tier0", "a.lua");
    expect_error(result, 1, "a.lua under tier0 ended with status 1");
    cr_expect(text_contains(result.err, "a.lua:1: no luck"));
    cr_expect(text_contains(result.out, "failed"));
}

Test(bench, runs_a_suite_in_its_directories_and_averages_what_each_engine_ran) {
    cr_assert_eq(mkdir(scratch_path("work"), 0700), 0);
    scratch_write("work/a.lua", "assert(io.open('a.lua') and arg[1] == 'two words')");
    scratch_write("work/b.lua", "");
    scratch_write("work/list", "# comment\n\nfirst . a.lua 'two words'\r\nsecond ../work b.lua");
    write_peer("peer", "[ $1 = a.lua ]");
    RunResult result = RUN_TVM("bench", "--json", "--runs=1", "--only=tier0,tier1-random",
                               "--peer=./peer", "--suite=work/list");
    expect_error(result, 0, "second under ./peer ended with status 1");
    json_t *report = report_of(result);
    cr_expect_str_eq(text(cell(report, 1, 0), "outcome"), "failed");
    cr_expect(isnan(number(cell(report, 1, 1), "ratio")));
    cr_expect_float_eq(number(item(report, "means", 1), "ratio"),
                       number(cell(report, 0, 1), "ratio"), 1e-6);
    json_decref(report);

    report =
        report_of(RUN_TVM("bench", "--json", "--only=tier0,tier1-random", "--suite=work/list"));
    double product = number(cell(report, 0, 1), "ratio") * number(cell(report, 1, 1), "ratio");
    cr_expect_float_eq(number(item(report, "means", 1), "ratio"), sqrt(product), 1e-6);
    json_decref(report);
}

Test(bench, shows_a_dash_for_a_peer_that_cannot_run_a_program) {
    scratch_write("a.lua", "");
    scratch_write("list", "only . a.lua\n");
    RunResult result = RUN_TVM("bench", "--only=tier0", "--peer=false", "--suite=list");
    cr_expect_eq(result.status, 0, "%s", result.err);
    cr_expect(text_contains(result.out, "\nonly                - "), "%s", result.out);
}

Test(bench, ends_a_run_that_outlasts_the_timeout) {
    scratch_write("a.lua", "while true do end");
    RunResult result = RUN_TVM("bench", "--only=tier0", "--timeout=1", "a.lua");
    cr_expect_eq(result.status, 1, "%s", result.err);
    cr_expect(text_contains(result.err, "signal 9"), "%s", result.err);
}

Test(bench, checks_a_whole_suite_before_running_any_of_it) {
    scratch_write("a.lua", "io.open('ran', 'w'):close()");
    scratch_write("short", "a . a.lua\nb .\n");
    scratch_write("absent", "a . a.lua\nb . b.lua\n");
    scratch_write("unset", "a $TVM_TEST_UNSET a.lua\n");
    scratch_write("empty", "# nothing\n");
    expect_error(RUN_TVM("bench", "--suite=short"), 1, "short:2: expected NAME DIRECTORY SCRIPT");
    expect_error(RUN_TVM("bench", "--suite=absent"), 1, "cannot open ./b.lua");
    expect_error(RUN_TVM("bench", "--suite=unset"), 1, "unset:1: it uses an environment variable");
    expect_error(RUN_TVM("bench", "--suite=empty"), 1, "lists no programs");
    expect_error(RUN_TVM("bench", "--suite=none"), 1, "cannot open none");
    cr_expect_null(scratch_read("ran"));
}

Test(bench, rejects_wrong_usage) {
    scratch_write("a.lua", "");
    expect_error(RUN_TVM("bench"), 2, "needs a script");
    expect_error(RUN_TVM("bench", "--fast", "a.lua"), 2, "--fast");
    expect_error(RUN_TVM("bench", "--runs=0", "a.lua"), 2, "--runs takes a number");
    expect_error(RUN_TVM("bench", "--runs=3x", "a.lua"), 2, "'3x'");
    expect_error(RUN_TVM("bench", "--only=tier9", "a.lua"), 2, "no row is named 'tier9'");
    expect_error(RUN_TVM("bench", "--only=", "a.lua"), 2, "no row to run");
    expect_error(RUN_TVM("bench", "--variant=-e 'x", "a.lua"), 2, "not closed");
    expect_error(RUN_TVM("bench", "--peer=", "a.lua"), 2, "it is empty");
    expect_error(RUN_TVM("bench", "--suite=list", "a.lua"), 2, "not both");
}

Test(bench, names_a_missing_script_or_peer) {
    scratch_write("a.lua", "");
    expect_error(RUN_TVM("bench", "b.lua"), 1, "cannot open b.lua");
    expect_error(RUN_TVM("bench", "--peer=no-such-lua", "a.lua"), 1, "cannot run no-such-lua");
}

Test(bench, removes_its_files_when_done_and_when_interrupted) {
    char variable[4096];
    snprintf(variable, sizeof variable, "TMPDIR=%s", scratch_path("."));
    scratch_write("a.lua", "");
    write_peer("peer", "ls -d tvm-bench-* >seen; kill -TERM $PPID; exec sleep 1000");
    RunResult result = run_tvm((RunRequest){.arguments = RUN_LIST("bench", "--runs=1", "a.lua"),
                                            .environment = RUN_LIST(variable)});
    cr_expect_eq(result.status, 0, "%s", result.err);
    result = run_tvm((RunRequest){.arguments = RUN_LIST("bench", "--peer=./peer", "a.lua"),
                                  .environment = RUN_LIST(variable)});
    cr_expect_eq(result.status, 128 + SIGTERM);
    cr_expect(text_contains(scratch_read("seen"), "tvm-bench-"));
    cr_expect_eq(scratch_count("tvm-bench-*"), 0);
}

Test(bench, has_help) {
    RunResult result = RUN_TVM("bench", "--help");
    cr_expect_eq(result.status, 0);
    cr_expect(text_contains(result.out, "usage: tvm bench"));
}

Test(bench, compiles_in_cold_rows_only) {
    scratch_write("a.lua", "for _ = 1, 3e6 do end");
    json_t *report = report_of(RUN_TVM("bench", "--json", "--runs=2", "--no-log",
                                       "--only=random-warm", "--variant=--no-background", "a.lua"));
    cr_expect_eq(number(cell(report, 0, 0), "compiled"), 0);
    cr_expect_eq(number(cell(report, 0, 1), "compiled"), 1);
    json_decref(report);
}

Test(bench, plots_speeds_and_keeps_names_as_text) {
    scratch_write("a.lua", "");
    scratch_write("list", "'<b>&\xff' . a.lua\nsecond . a.lua\n");
    RunResult result = RUN_TVM("bench", "--runs=1", "--no-log", "--only=tier0,none,none-warm",
                               "--plot=p.svg", "--suite=list");
    expect_error(result, 0, "wrote p.svg");
    const char *plot = scratch_read("p.svg");
    cr_expect(text_contains(plot, ">&#60;b&#62;&#38;?<") &&
                  text_contains(plot, ">Geometric mean<") &&
                  text_contains(plot, "as fast as tier0<") && text_contains(plot, "fill='none'"),
              "%s", plot);
}

Test(bench, sweeps_ratios_and_threads) {
    scratch_write("a.lua", "local sum = 0\n"
                           "for i = 1, tonumber(...) do if i % 3 == 0 then sum = sum + i end end\n"
                           "print(sum)");
    RunResult result = RUN_TVM("bench", "--ratios=1,1024,auto", "--threads=1,2", "--runs=1",
                               "--no-log", "--json", "--plot=p.svg", "a.lua", "50000");
    cr_assert_eq(result.status, 0, "%s", result.err);
    json_t *report = report_of(result);
    cr_assert_eq(json_array_size(json_object_get(report, "rows")), 10);
    const json_t *exact = item(report, "rows", 1);
    const json_t *sparse = item(report, "rows", 3);
    const json_t *shared = item(report, "rows", 6);
    cr_expect_float_eq(number(item(report, "rows", 2), "overlap"), 1, 1e-9);
    cr_expect_str_eq(text(sparse, "ratio"), "1024");
    cr_expect(number(sparse, "overlap") > 0.8 && number(sparse, "overlap") < 1);
    cr_expect_lt(number(sparse, "samples"), number(exact, "samples") / 100);
    cr_expect_float_eq(number(shared, "samples") / number(exact, "samples"), 2, 0.01);
    cr_expect(isfinite(number(shared, "overhead")) && isfinite(number(shared, "slowdown")));
    const char *plot = scratch_read("p.svg");
    cr_expect(text_contains(plot, ">2 threads<") && !text_contains(plot, "nan"), "%s", plot);
    json_decref(report);
}

Test(bench, refuses_a_wrong_sweep) {
    scratch_write("a.lua", "print(1)");
    cr_expect_eq(RUN_TVM("bench", "--ratios=0", "a.lua").status, 2);
    cr_expect_eq(RUN_TVM("bench", "--ratios=8,", "a.lua").status, 2);
    cr_expect_eq(RUN_TVM("bench", "--threads=auto", "a.lua").status, 2);
    cr_expect_eq(RUN_TVM("bench", "--ratios=8", "--plot", "a.lua", "a.lua").status, 2);
    cr_expect_eq(RUN_TVM("bench", "--ratios=8", "--plot=missing/p.svg", "a.lua").status, 1);
}
