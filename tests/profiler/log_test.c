/* The logs that real runs write. */
#include "profiler/score.h"
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *const profile_options[] = {"--profile=none", "--profile=static",
                                              "--profile=dynamic", "--profile=random"};

static const char known_branches[] = "local function step(i, limit)\n"        /* 1 */
                                     "    if i % 10 < limit then\n"           /* 2 */
                                     "        return 1\n"                     /* 3 */
                                     "    end\n"                              /* 4 */
                                     "    return i % 4 == 0 and 2 or 3\n"     /* 5 */
                                     "end\n"                                  /* 6 */
                                     "local function run(limit)\n"            /* 7 */
                                     "    local sum, i = 0, 0\n"              /* 8 */
                                     "    while i < 100 do\n"                 /* 9 */
                                     "        sum = sum + step(i, limit)\n"   /* 10 */
                                     "        if not (i < 25) then\n"         /* 11 */
                                     "            sum = sum + 1\n"            /* 12 */
                                     "        end\n"                          /* 13 */
                                     "        i = i + 1\n"                    /* 14 */
                                     "    end\n"                              /* 15 */
                                     "    return sum\n"                       /* 16 */
                                     "end\n"                                  /* 17 */
                                     "local limit, n = tonumber(arg[1]), 0\n" /* 18 */
                                     "repeat n = n + 1; run(limit) until n == 100\n";

static Log read_log(const char *name) {
    Log log = {0};
    char error[LOG_ERROR_SIZE];
    cr_assert(log_read(&log, scratch_path(name), error), "%s", error);
    return log;
}

static Log run_known_branches(const char *profile, const char *tiers, const char *limit) {
    scratch_write("known.lua", known_branches);
    RunResult result =
        RUN_TVM(profile, tiers, "--log=log.csv", "--stats=stats.json", "known.lua", limit);
    cr_assert_eq(result.status, 0, "%s", result.err);
    return read_log("log.csv");
}

static const LogRow *row_of_kind(const Log *log, uint32_t line, RowKind lowest, RowKind highest) {
    for (uint32_t i = 0; i < log->rows.count; i++) {
        const LogRow *row = &log->rows.items[i];
        if (row->line == line && row->kind >= lowest && row->kind <= highest)
            return row;
    }
    cr_assert_fail("no row for line %u", line);
    return NULL;
}

static const LogRow *row_at(const Log *log, uint32_t line) {
    return row_of_kind(log, line, ROW_IF, ROW_LOGIC);
}

static unsigned count_branches(const Log *log) {
    unsigned count = 0;
    for (uint32_t i = 0; i < log->rows.count; i++)
        count += row_is_branch(&log->rows.items[i]);
    return count;
}

static void expect_row(const Log *log, uint32_t line, RowKind kind, uint64_t executions,
                       uint64_t held) {
    const LogRow *row = row_at(log, line);
    cr_expect(row->kind == kind && row->whole.executions == executions && row->whole.held == held,
              "%s, line %u: %s held %lu of %lu times", log->mode, line, row_kind_names[row->kind],
              row->whole.held, row->whole.executions);
}

static void expect_known_counts(const Log *log) {
    cr_expect_eq(count_branches(log), 5);
    expect_row(log, 2, ROW_IF, 10000, 3000);
    expect_row(log, 5, ROW_LOGIC, 7000, 1500);
    expect_row(log, 9, ROW_LOOP, 10100, 10000);
    expect_row(log, 11, ROW_IF, 10000, 7500);
    expect_row(log, 19, ROW_LOOP, 100, 99);
    cr_expect_str_eq(row_at(log, 2)->function, "step");
    cr_expect_str_eq(row_at(log, 2)->file, "known.lua");
}

Test(prediction_log, counts_exactly_in_the_interpreter_in_every_mode) {
    static const char *const tiers[] = {"--max-tier=0", "--max-tier=1"};
    for (size_t mode = 0; mode < COUNT_OF(profile_options); mode++) {
        for (size_t tier = 0; tier < COUNT_OF(tiers); tier++) {
            Log log = run_known_branches(profile_options[mode], tiers[tier], "3");
            expect_known_counts(&log);
            cr_expect_not(row_at(&log, 2)->compiled);
            cr_expect_eq(row_at(&log, 2)->later.executions, 0);
            log_free(&log);
        }
    }
}

Test(prediction_log, counts_exactly_in_compiled_and_inlined_code_in_every_mode) {
    for (size_t mode = 0; mode < COUNT_OF(profile_options); mode++) {
        Log log = run_known_branches(profile_options[mode], "--compile-after=50", "3");
        expect_known_counts(&log);
        const LogRow *row = row_at(&log, 2);
        cr_expect(row->compiled && row_at(&log, 11)->compiled, "%s: not compiled", log.mode);
        cr_expect(row->later.executions > 9000 && row->later.executions < 10000, "%s: %lu later",
                  log.mode, row->later.executions);
        cr_expect_geq(scratch_json_number("stats.json", "inlined"), 1, "%s: not inlined", log.mode);
        log_free(&log);
    }
}

Test(prediction_log, shows_what_each_mode_would_tell_the_compiler) {
    Log none = run_known_branches("--profile=none", "--max-tier=1", "3");
    Log dynamic = run_known_branches("--profile=dynamic", "--max-tier=1", "3");
    Log random = run_known_branches("--profile=random", "--max-tier=1", "3");
    cr_expect_eq(row_at(&none, 2)->predicted, 0.5);
    cr_expect_float_eq(row_at(&dynamic, 2)->predicted, 0.3, 1e-12);
    cr_expect_float_eq(row_at(&dynamic, 11)->predicted, 0.75, 1e-12);
    cr_expect_float_eq(row_at(&random, 2)->predicted, 0.3, 0.15);
    cr_expect_str_eq(row_at(&none, 2)->site, row_at(&random, 2)->site);
    log_free(&none);
    log_free(&dynamic);
    log_free(&random);
}

Test(prediction_log, static_predicts_the_same_on_opposite_inputs) {
    Log rarely = run_known_branches("--profile=static", "--compile-after=50", "1");
    Log mostly = run_known_branches("--profile=static", "--compile-after=50", "9");
    expect_row(&rarely, 2, ROW_IF, 10000, 1000);
    expect_row(&mostly, 2, ROW_IF, 10000, 9000);
    cr_assert_eq(rarely.rows.count, mostly.rows.count);
    for (uint32_t i = 0; i < rarely.rows.count; i++)
        cr_expect_eq(rarely.rows.items[i].predicted, mostly.rows.items[i].predicted);
    cr_expect_geq(row_at(&rarely, 9)->predicted, 0.6, "a loop is predicted to run");
    cr_expect_str_neq(rarely.run, mostly.run);
    log_free(&rarely);
    log_free(&mostly);
}

/* The float and the other callee first come long after the loop is compiled. */
static const char late_surprises[] = "local function half(x) return x / 2 end\n"
                                     "local function same(x) return x end\n"
                                     "local function apply(f, x)\n"
                                     "    return (f(x))\n" /* 4 */
                                     "end\n"
                                     "for i = 1, 1000 do\n"
                                     "    local x = apply(i <= 700 and same or half, i)\n"
                                     "    x = -x\n" /* 8 */
                                     "end\n";

Test(prediction_log, counts_types_and_callees_exactly_across_deoptimization) {
    static const char *const tiers[] = {"--max-tier=0", "--compile-after=50"};
    scratch_write("late.lua", late_surprises);
    for (size_t mode = 0; mode < COUNT_OF(profile_options); mode++) {
        for (size_t tier = 0; tier < COUNT_OF(tiers); tier++) {
            RUN_TVM(profile_options[mode], tiers[tier], "--fail-guard=7", "--log=log.csv",
                    "late.lua");
            Log log = read_log("log.csv");
            const LogRow *call = row_of_kind(&log, 4, ROW_CALL, ROW_CALL);
            const LogRow *type = row_of_kind(&log, 8, ROW_TYPE, ROW_TYPE);
            cr_expect_str_eq(call->outcome, "same");
            cr_expect_str_eq(type->outcome, "integer");
            cr_expect(call->whole.executions == 1000 && call->whole.held == 700, "%s", log.mode);
            cr_expect(type->whole.executions == 1000 && type->whole.held == 700, "%s", log.mode);
            cr_expect_eq(type->compiled, tier == 1);
            log_free(&log);
        }
    }
}

Test(prediction_log, scores_the_type_that_the_compiler_was_first_told) {
    scratch_write("late.lua", late_surprises);
    RUN_TVM("--profile=dynamic", "--compile-after=50", "--log=log.csv", "late.lua");
    Log log = read_log("log.csv");
    const LogRow *type = row_of_kind(&log, 8, ROW_TYPE, ROW_TYPE);
    cr_expect_str_eq(type->expected, "integer");
    cr_expect(type->predicted == 1 && type->whole.missed == 300 && type->later.missed == 300);
    cr_expect_lt(type->later.executions, 1000);
    cr_expect_str_eq(row_of_kind(&log, 4, ROW_CALL, ROW_CALL)->expected, "same");
    log_free(&log);
}

Test(prediction_log, repeats_with_the_same_seed) {
    scratch_write("known.lua", known_branches);
    RUN_TVM("--no-background", "--seed=5", "--log=a.csv", "known.lua", "3");
    RUN_TVM("--no-background", "--seed=5", "--log=b.csv", "known.lua", "3");
    cr_assert(text_contains(scratch_read("a.csv"), "ratio=64 seed=5"));
    cr_expect_str_eq(scratch_read("a.csv"), scratch_read("b.csv"));
}

Test(prediction_log, has_its_columns_and_puts_the_largest_impact_first) {
    Log log = run_known_branches("--profile=none", "--max-tier=0", "3");
    const char *text = scratch_read("log.csv");
    static const char start[] =
        "file,line,column,function,site,kind,outcome,executions,model,guard,predicted,actual,"
        "impact,"
        "excess_misses,compiled,later_executions,later_actual,mode,run,"
        "expected,unexpected,later_unexpected\r\nknown.lua,9,";
    cr_expect_eq(strncmp(text, start, strlen(start)), 0, "%s", text);
    cr_expect(text_contains(text, ",if,true,10000,,,0.5,0.3,2000,2000,0,0,,none,input="), "%s",
              text);
    cr_expect(text_contains(text, ",loop,continue,100,"));
    log_free(&log);
}

Test(prediction_log, sums_a_chunk_that_was_loaded_twice_and_collected) {
    RunResult result = RUN_TVM("--log=log.csv", "-e",
                               "local text = '\\n\\nif ... then return end' "
                               "load(text)(true) collectgarbage() load(text)(false) load(text)(1)");
    cr_assert_eq(result.status, 0, "%s", result.err);
    Log log = read_log("log.csv");
    cr_expect_eq(count_branches(&log), 1);
    expect_row(&log, 3, ROW_IF, 3, 2);
    log_free(&log);
}

Test(prediction_log, keeps_a_name_from_becoming_a_formula) {
    RUN_TVM("--log=log.csv", "-e", "load('if ... then return end', '@=SUM(1,\"2\")')()");
    cr_expect(text_contains(scratch_read("log.csv"), "\r\n\"'=SUM(1,\"\"2\"\")\","));
    Log log = read_log("log.csv");
    cr_expect_str_eq(row_at(&log, 1)->file, "=SUM(1,\"2\")");
    log_free(&log);
}

Test(prediction_log, is_summed_up_on_stderr) {
    scratch_write("known.lua", known_branches);
    RunResult result = RUN_TVM("--profile=none", "--max-tier=0", "--log=log.csv", "known.lua", "3");
    cr_expect_str_empty(result.out);
    /* The perfect predictor misses 3000 + 1500 + 100 + 2500 + 1 of 37200. */
    cr_expect(text_contains(result.err, "37200     50.00%   19.09%"), "%s", result.err);
}

Test(score, tells_what_each_guard_won_or_lost) {
    LogRow rows[] = {
        {.model = 0.25, .guard = "loop", .predicted = 0.75, .whole = {100, 90}},
        {.model = 0.25, .guard = "loop", .predicted = 0.75, .whole = {10, 0}},
        {.model = 1, .guard = "clamp", .predicted = 0.75, .whole = {100, 100}},
        {.model = 0.5, .guard = "", .predicted = 0.5, .whole = {100, 100}},
    };
    GuardScores guards = score_guards(&(Log){.rows = {rows, COUNT_OF(rows)}});
    cr_assert_eq(guards.count, 2);
    cr_expect(guards.items[0].sites == 2 && guards.items[0].misses_saved == 80 - 10);
    cr_expect(guards.items[1].misses_saved == 0 && guards.items[1].error_saved == -25);
    free(guards.items);
}

Test(score, takes_a_compiled_site_on_its_later_executions) {
    Score score = {0};
    score_add(&score, &(LogRow){.compiled = true,
                                .predicted = 0.9,
                                .whole = {.executions = 1100, .held = 930},
                                .later = {.executions = 100, .held = 30}});
    cr_expect_eq(score.executions, 100);
    cr_expect_eq(score.misses, 70);
    cr_expect_eq(score.perfect_misses, 30);
    cr_expect_float_eq(score.error, 60, 1e-9);
    cr_expect_float_eq(score.overlap, 40, 1e-9);
}
