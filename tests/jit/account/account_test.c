/* --trace, --report, --stats and --dump, on scripts whose every count is known. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Compiles at the 21st call, with exact counts, and never a loop on its own. */
#define PROMPTLY "--profile=dynamic", "--compile-after=20", "--no-osr"

static void expect_match(const char *text, const char *pattern) {
    regex_t compiled;
    cr_assert_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE), 0, "%s", pattern);
    cr_expect_eq(regexec(&compiled, text, 0, NULL, 0), 0, "no /%s/ in:\n%s", pattern, text);
    regfree(&compiled);
}

static const char *explain(const char *option, const char *script) {
    scratch_write("s.lua", script);
    RunResult result = RUN_TVM(PROMPTLY, option, "s.lua");
    cr_assert_eq(result.status, 0, "%s", result.err);
    return result.err;
}

static const char surprise[] = "local function area(shape) return shape.w * shape.h end\n"
                               "local function twice(shape) return 2 * area(shape) end\n"
                               "for i = 1, 100 do twice({w = i, h = 2}) end\n"
                               "twice({w = 0.5, h = 2})\n"
                               "twice({h = 1, w = 2})\n"
                               "for i = 1, 100 do twice({w = i, h = 2}) end\n";

Test(trace, compile_gives_times_and_sizes) {
    expect_match(explain("--trace=compile", surprise),
                 "^tvm: compiled twice \\(s.lua:2\\): tier 2, [0-9.]+ ms in tvm \\+ [0-9.]+ ms in "
                 "GCC, 1 calls inlined, 0 not, [1-9][0-9]* nodes, .* [1-9][0-9]* bytes");
}

Test(trace, deopt_gives_expected_seen_and_the_stack) {
    const char *trace = explain("--trace=deopt", surprise);
    expect_match(trace,
                 "deoptimized in area \\(s.lua:1:[0-9]+\\), inlined in twice: .* at MUL\n.*\n"
                 " +expected: integer and integer\n +seen: +float and integer\n");
    expect_match(trace, "expected: table \\{w, h\\}\n +seen: +table \\{h, w\\}\n");
    expect_match(trace, "twice \\(s.lua:2\\), rebuilt\n +main chunk \\(s.lua:4\\)$");
}

Test(trace, a_guard_has_one_number_everywhere) {
    scratch_write("s.lua", surprise);
    const char *err =
        RUN_TVM(PROMPTLY, "--trace=deopt", "--report=deopts", "--dump=ir", "--dump-dir=.", "s.lua")
            .err;
    char number[16];
    char unit[64];
    char text[160];
    cr_assert_eq(sscanf(strstr(err, "guard "), "guard %15s of %63s", number, unit), 2);
    expect_match(err, "^ +[12] +[12] +[0-9.]+  area .* at MUL; guard [0-9]+ of lua");
    snprintf(text, sizeof text, "%s.ir", unit);
    const char *dump = scratch_read(text);
    snprintf(text, sizeof text, "guard %s: .*not a small integer", number);
    expect_match(strstr(dump, "after removing dead code"), text);
    *strstr(dump, "after hoisting") = '\0';
    expect_match(dump, text);
}

Test(trace, assumptions_names_the_write) {
    const char *trace =
        explain("--trace=assumptions", "function step(x) return x end\n"
                                       "local scale = math.abs\n"
                                       "local function make() return function(x) return x end end\n"
                                       "local one = make()\n"
                                       "local function run(x) return one(scale(step(x))) end\n"
                                       "local function warm() for i = 1, 400 do run(i) end end\n"
                                       "warm()\n"
                                       "step = function(x) return -x end\n"
                                       "warm()\n"
                                       "scale = math.floor\n"
                                       "warm()\n"
                                       "make()\n");
    expect_match(trace, "run \\(s.lua:5\\): global 'step' changed, by main chunk \\(s.lua:8\\)");
    expect_match(trace, "run \\(s.lua:5\\): upvalue 'scale' changed, by main chunk \\(s.lua:10\\)");
    expect_match(trace, "got a second closure, by make \\(s.lua:3\\)");
}

static const char recursion[] = "local function id(x) return x end\n"
                                "local function down(n) return n > 0 and id(1) + down(n - 1) or 0 "
                                "end\n"
                                "down(100)\n";

Test(trace, inline_is_a_tree_with_reasons) {
    const char *trace = explain("--trace=inline", recursion);
    expect_match(trace, "^    down \\(s.lua:2\\) at line 2: inlined; frequency [0-9.]+, size");
    expect_match(trace, "^        id \\(s.lua:1\\) at line 2: inlined");
    expect_match(trace, "^        down \\(s.lua:2\\) at line 2: not inlined, recursive");
}

Test(trace, warnings_come_once_and_only_for_trouble) {
    const char *trace = explain("--trace=warnings", recursion);
    expect_match(trace, "the call of down is not inlined: recursive\n    If the calls");
    cr_expect_null(strstr(strstr(trace, "warning") + 1, "warning"));
    cr_expect_str_empty(explain("--trace=warnings", surprise));
}

Test(trace, warns_of_repeated_compilation) {
    expect_match(explain("--trace=warnings",
                         "local function f(t) return t[1] + t[2] + t[3] + t[4] end\n"
                         "local t = {1, 2, 3, 4}\n"
                         "for i = 4, 0, -1 do for _ = 1, 500 do f(t) end t[i] = 0.5 end"),
                 "f \\(s.lua:1\\): compiled 4 times, the last because of .* at ADD");
}

Test(trace, queue_follows_a_target_to_its_start) {
    const char *trace =
        RUN_TVM("--no-background", "--trace=queue", "-e", "for _ = 1, 2000000 do local _ end").err;
    expect_match(trace, "queued a loop of .*: heat [0-9]+ of 60000 needed, after [0-9]+ iter.*\n"
                        "tvm: started a loop of .*, waited");
}

/* With 20 of each of 1,020 calls interpreted. */
static const char counted[] = "local function f(i, x)\n"
                              "  if i % 4 == 0 then return string.rep('a', 2) end\n"
                              "  return x + 1\n"
                              "end\n"
                              "local function run(first, last)\n"
                              "  for i = first, last do f(i, i % 4 == 1 and 0.5 or 1) end\n"
                              "end\n"
                              "run(1, 1020)\n";

Test(report, counts_branches_boundaries_and_variants_exactly) {
    const char *report = explain("--report=branches,boundaries,specializations", counted);
    expect_match(report, "^ +250 +750 +25.0%  if +f \\(s.lua:2:");
    expect_match(report, "^ +250  f \\(s.lua:2\\): string.rep$");
    expect_match(report, "^ +750 +1  ADD +floats \\+ integers$");
    expect_match(report, "^ +750  f \\(s.lua:3:[0-9]+\\): ADD, floats 250, integers 500$");
}

Test(report, keeps_the_counts_of_threads_and_of_freed_code) {
    const char *report =
        explain("--report=boundaries", "local function work()\n"
                                       "  local f = load('return string.rep(\"a\", 2)', '=f')\n"
                                       "  for _ = 1, 120 do f() end\n"
                                       "  f = nil collectgarbage() collectgarbage()\n"
                                       "end\n"
                                       "require('tvm.thread').spawn(work):join() os.exit(0)");
    expect_match(report, "^ +100  main chunk \\(f:1\\): string.rep$");
}

Test(report, expansion_puts_callees_under_their_callers) {
    const char *report = explain("--report=expansion", surprise);
    expect_match(report, "[0-9]  twice \\(s.lua:2\\), as lua.*\n.*[0-9]    area \\(s.lua:1\\) at "
                         "line 2$");
    expect_match(report, "^ +[1-9][0-9]* +[1-9][0-9]* +0 +0  GET_FIELD$");
}

Test(report, changes_no_decision) {
    scratch_write("s.lua", surprise);
    const char *plain = RUN_TVM(PROMPTLY, "--trace=inline,deopt", "s.lua").err;
    const char *counting = RUN_TVM(PROMPTLY, "--trace=inline,deopt",
                                   "--report=branches,boundaries,specializations", "s.lua")
                               .err;
    cr_expect_gt(strlen(plain), 0);
    cr_expect_eq(strncmp(plain, counting, strlen(plain)), 0);
}

static json_t *summary(json_t *totals, const char *group, const char *subject, const char *key) {
    return json_object_get(json_object_get(json_object_get(totals, group), subject), key);
}

Test(statistics, name_the_worst_function) {
    scratch_write("s.lua", surprise);
    RUN_TVM(PROMPTLY, "--compile-only=twice", "--stats=s.json", "s.lua");
    json_t *totals = json_loads(scratch_read("s.json"), 0, NULL);
    cr_expect_eq(json_number_value(summary(totals, "measures", "code_bytes", "count")), 2);
    cr_expect_lt(json_number_value(summary(totals, "measures", "code_bytes", "min")),
                 json_number_value(summary(totals, "measures", "code_bytes", "max")));
    cr_expect_eq(json_number_value(summary(totals, "measures", "compilations", "max")), 2);
    cr_expect_gt(json_number_value(summary(totals, "nodes", "guard", "min")), 0);
    cr_expect_str_eq(
        json_string_value(summary(totals, "bailouts", "not chosen by --compile-only", "worst")),
        "area (s.lua:1)");
    json_decref(totals);
}

Test(compile_only, takes_a_name_or_a_line) {
    scratch_write("s.lua", "local Box = {}\n"
                           "function Box:open()\n  return 1\nend\n"
                           "function Box:reopen() return 2 end\n"
                           "for _ = 1, 50 do Box:open() Box:reopen() end");
    const char *choices[] = {"--compile-only=open", "--compile-only=Box:open",
                             "--compile-only=s.lua:3"};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        const char *trace = RUN_TVM(PROMPTLY, choices[i], "--trace=compile", "s.lua").err;
        expect_match(trace, "compiled Box:open ");
        expect_match(trace, "skipped Box:reopen .*--compile-only");
    }
}

Test(dump, cfg_has_probabilities) {
    expect_match(explain("--dump=cfg", counted),
                 "b[0-9]+ -> b[0-9]+ \\[label=\"[a-z]+ 25.0%\"\\];");
}

Test(dump, ast_shows_operands_in_order) {
    cr_expect(text_contains(explain("--dump=ast", "local a = 1 return a - 2 - #'x'"),
                            "    return, line 1\n"
                            "      binary SUB\n"
                            "        binary SUB\n"
                            "          local 'a'\n"
                            "          integer 2\n"
                            "        unary LENGTH\n"
                            "          string 'x'\n"));
}

Test(dump, ast_of_a_long_chain_grows_in_proportion) {
    RunResult result =
        RUN_TVM("--dump=ast", "--dump-dir=.", "-e", "load('return x' .. ('+1'):rep(100000))");
    cr_expect_eq(result.status, 0);
    const char *tree = scratch_read("002-chunk.ast");
    cr_expect(text_contains(tree, "[100003] field 'x'"));
    cr_expect_lt(strlen(tree), 100000 * 250);
}
