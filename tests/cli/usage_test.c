/* Each mistake gets one message that names it, and the right exit status. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>
#include <string.h>

static void expect_one_message(RunResult result, int status, const char *text) {
    cr_expect_eq(result.status, status, "%s: status %d", text, result.status);
    cr_expect_str_empty(result.out);
    cr_expect(strncmp(result.err, "tvm: ", 5) == 0 && text_contains(result.err, text) &&
                  strchr(result.err, '\n') == result.err + strlen(result.err) - 1,
              "expected '%s', got '%s'", text, result.err);
}

Test(usage, a_syntax_error_names_its_line) {
    scratch_write("s.lua", "print(1)\nx = = 1\n");
    expect_one_message(RUN_TVM("s.lua"), 1, "s.lua:2: unexpected symbol near '='");
}

Test(usage, a_missing_script_is_named) {
    expect_one_message(RUN_TVM("absent.lua"), 1, "cannot open absent.lua");
}

Test(usage, a_wrong_option_stops_the_run) {
    static const char *const cases[][2] = {
        {"--fast", "unknown option '--fast'"},
        {"--fast=1", "unknown option '--fast'"},
        {"-x", "unknown option '-x'"},
        {"--no-", "option '--no-'"},
        {"--no-inline=1", "option '--no-inline' takes no value"},
        {"--profile=best", "--profile takes random, dynamic, static or none, not 'best'"},
        {"--max-tier=3", "--max-tier takes a whole number from 0 to 2, not '3'"},
        {"--ratio=0", "--ratio takes a whole number from 1 to"},
        {"--ratio=1.5", "not '1.5'"},
        {"--seed=-1", "not '-1'"},
        {"--seed=99999999999999999999", "--seed takes a whole number"},
        {"--compile-after=", "--compile-after takes a whole number"},
        {"--max-memory=lots", "--max-memory takes a size"},
        {"--max-memory=99999999999T", "--max-memory takes a size"},
        {"--trace=compile,", "--trace takes a list of compile, queue, inline, "},
        {"--report=all", "branches, boundaries, specializations and expansion, not 'all'"},
        {"--compile-only=", "--compile-only takes a function's name"},
        {"--dump=ir,all", "--dump takes a list of ast, bytecode, ir, cfg, gimple, asm and object"},
        {"--dump-dir=out", "--dump-dir needs --dump"},
        {"--log=s.lua", "--log takes a file name that ends in .csv"},
        {"--stats=", "--stats takes a path"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_one_message(RUN_TVM("-e", "print(1)", cases[i][0]), 2, cases[i][1]);
}

Test(usage, a_missing_value_is_named) {
    expect_one_message(RUN_TVM("-e"), 2, "option '-e' needs a value");
    expect_one_message(RUN_TVM("--ratio"), 2, "option '--ratio' needs a value");
}

Test(usage, options_that_contradict_each_other_are_refused) {
    expect_one_message(RUN_TVM("--compile-immediately", "--compile-after=2"), 2, "exclude");
    expect_one_message(RUN_TVM("--log=a.csv", "--stats=a.csv"), 2, "the same file");
}

Test(usage, an_output_that_cannot_be_written_is_reported_before_the_script_starts) {
    scratch_write("file", "");
    expect_one_message(RUN_TVM("--log=absent/a.csv", "-e", "print(1)"), 1,
                       "cannot write absent/a.csv: No such file or directory");
    expect_one_message(RUN_TVM("--stats=.", "-e", "print(1)"), 1, "Is a directory");
    expect_one_message(RUN_TVM("--dump=ir", "--dump-dir=file", "-e", "print(1)"), 1,
                       "Not a directory");
}

Test(usage, compare_needs_logs_that_exist) {
    expect_one_message(RUN_TVM("compare"), 2, "compare needs logs");
    expect_one_message(RUN_TVM("compare", "--fast"), 2, "see 'tvm compare --help'");
    expect_one_message(RUN_TVM("compare", "a.csv"), 1, "a.csv: No such file or directory");
}

Test(usage, help_and_version_go_to_stdout) {
    cr_expect(text_contains(RUN_TVM("--help").out, "--profile=MODE"));
    cr_expect(text_contains(RUN_TVM("compare", "--help").out, "--json"));
    RunResult version = RUN_TVM("--version", "absent.lua");
    cr_expect_eq(version.status, 0);
    cr_expect(text_contains(version.out, "tvm "));
}
