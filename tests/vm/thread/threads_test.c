/* What threads share, and how a process with threads ends. `make test` also runs this suite against
 * a build with ThreadSanitizer, which changes the exit status if it sees a race. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>

#define PRELUDE "local thread = require 'tvm.thread' "
#define SPINNER "thread.spawn(function() while true do end end) "
#define RECURSER "thread.spawn(function() local function f() return f() end f() end) "
#define SLEEPER "thread.spawn(function(c) c:receive() end, thread.channel()) "

/* count.lua N: the first thread calls `step` 120,000 times, and N - 1 others 60,000 times each. */
static void write_counting_scripts(void) {
    scratch_write("work.lua",
                  "local function step(i) if i % 3 == 0 then return 1 end return 0 end\n"
                  "return function() local sum = 0\n"
                  "  for i = 1, 60000 do sum = sum + step(i) end return sum end");
    scratch_write("count.lua",
                  PRELUDE "local work = require 'work' work() local threads = {}\n"
                          "for i = 2, arg[1] do\n"
                          "  threads[i] = thread.spawn(function() return require('work')() end)\n"
                          "end work()\n"
                          "for i = 2, arg[1] do assert(threads[i]:join() == 20000) end");
}

static void expect_clean(RunResult result) {
    cr_expect_eq(result.status, 0, "%s", result.err);
}

static double exact_samples(const char *thread_count) {
    expect_clean(RUN_TVM("--max-tier=1", "--profile=dynamic", "--stats=stats.json", "-e",
                         "package.path = '?.lua'", "count.lua", thread_count));
    return scratch_json_number("stats.json", "samples");
}

Test(threads, lose_no_exact_count) {
    write_counting_scripts();
    double one = exact_samples("1");
    double each = exact_samples("2") - one;
    cr_expect_gt(each, 60000);
    cr_expect_eq(exact_samples("5"), one + 4 * each);
}

/* The rare branch stays below the count from which samples are thinned, so a bias would show. */
Test(threads, thin_their_samples_without_bias) {
    scratch_write("thin.lua", PRELUDE "local function work() local n = 0\n"
                                      "  for _ = 1, 400000 do n = n + 1 end\n"
                                      "  for _ = 1, 4000 do if n > 0 then n = n - 1 end end end\n"
                                      "local t = thread.spawn(work) work() t:join()");
    expect_clean(
        RUN_TVM("--max-tier=1", "--profile=dynamic", "--save-profile=exact.json", "thin.lua"));
    expect_clean(RUN_TVM("--max-tier=1", "--ratio=8", "--save-profile=thin.json",
                         "--stats=stats.json", "thin.lua"));
    cr_expect_lt(scratch_json_number("stats.json", "samples"), 50000,
                 "unthinned, they would be 200,000");
    scratch_write("overlap.json",
                  RUN_TVM("profile", "overlap", "--json", "exact.json", "thin.json").out);
    cr_expect_gt(scratch_json_number("overlap.json", "overlap"), 0.995);
}

Test(threads, lose_no_count_of_the_log_in_any_tier) {
    write_counting_scripts();
    static const char *const tiers[] = {"--max-tier=0", "--max-tier=1", "--compile-after=100"};
    for (size_t i = 0; i < COUNT_OF(tiers); i++) {
        expect_clean(
            RUN_TVM(tiers[i], "--log=log.csv", "-e", "package.path = '?.lua'", "count.lua", "4"));
        cr_expect(text_contains(scratch_read("log.csv"), ",if,true,300000,"), "%s", tiers[i]);
    }
}

Test(threads, share_compiled_code) {
    scratch_write("share.lua",
                  PRELUDE "local function work() local sum = 0\n"
                          "  for i = 1, 1000 do sum = sum + i end return sum end\n"
                          "local threads = {} for i = 1, 4 do threads[i] = thread.spawn(work) end\n"
                          "for i = 1, 4 do assert(threads[i]:join() == 500500) end\n"
                          "for i = 1, 3 do assert(thread.spawn(work):join() == 500500) end");
    expect_clean(RUN_TVM("--compile-after=100", "--stats=stats.json", "share.lua"));
    double compiled = scratch_json_number("stats.json", "compiled");
    cr_expect_leq(compiled, 4);
    cr_expect_eq(compiled + scratch_json_number("stats.json", "reused"), 7);
}

Test(threads, do_not_share_code_that_assumed_other_values) {
    scratch_write(
        "values.lua", PRELUDE
        "local function work(step, text) local function get() return step + #text end\n"
        "  local function sum() local s = 0 for _ = 1, 500 do s = s + get() end return s end\n"
        "  return sum() end\n"
        "for _, step in ipairs{1, 2, 2.5, 1} do for _, text in ipairs{'', 'ab'} do\n"
        "  assert(thread.spawn(work, step, text):join() == 500 * (step + #text)) end end");
    expect_clean(RUN_TVM("--compile-after=100", "values.lua"));
}

Test(threads, share_the_cache) {
    write_counting_scripts();
    for (int run = 0; run < 2; run++)
        expect_clean(RUN_TVM("--cache=cache", "--compile-after=100", "--stats=stats.json", "-e",
                             "package.path = '?.lua'", "count.lua", "3"));
    cr_expect_geq(scratch_json_number("stats.json", "cache_hits"), 3);
    cr_expect_eq(scratch_json_number("stats.json", "compiled"), 0);
}

Test(threads, stop_when_the_script_ends) {
    expect_clean(RUN_TVM("--stats=stats.json", "--log=log.csv", "-e",
                         PRELUDE SPINNER RECURSER SLEEPER "for _ = 1, 1e5 do end"));
    cr_expect(text_contains(scratch_read("log.csv"), ",loop,continue,100000,"));
    cr_expect_eq(RUN_TVM("-e", PRELUDE SPINNER SLEEPER "error()").status, 1);
}

Test(threads, may_end_the_process_with_its_outputs) {
    static const char *const mains[] = {
        PRELUDE "thread.spawn(function() io.write('bye') os.exit(7) end):join()",
        PRELUDE "thread.spawn(function() io.write('bye') os.exit(7, true) end) while true do end",
        PRELUDE SPINNER "io.write('bye') thread.spawn(function() os.exit(7) end) os.exit(7)",
    };
    for (size_t i = 0; i < COUNT_OF(mains); i++) {
        scratch_write("stats.json", "");
        RunResult result = RUN_TVM("--stats=stats.json", "-e", mains[i]);
        cr_expect_eq(result.status, 7, "%s", result.err);
        cr_expect_str_eq(result.out, "bye");
        cr_expect_eq(scratch_json_number("stats.json", "deopts"), 0);
    }
}

Test(threads, leave_ctrl_c_to_the_first_even_while_it_waits) {
    static const char *const waits[] = {
        PRELUDE "thread.spawn(function() print('ready') while true do end end):join()",
        PRELUDE SPINNER "print('ready') thread.channel():receive()",
    };
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        RunResult result = run_tvm(
            (RunRequest){.arguments = RUN_LIST("-e", waits[i]), .interrupt_after = "ready"});
        cr_expect_eq(result.status, 1);
        cr_expect(text_contains(result.err, "interrupted!"), "%s", result.err);
    }
}

Test(threads, report_an_error_that_nobody_joins) {
    static const char *const endings[] = {"", "os.exit()"};
    static const char script[] = PRELUDE "t = thread.spawn(function() error('lost') end) "
                                         "local c = thread.channel() pcall(c.receive, c)";
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        RunResult result = RUN_TVM("-e", script, "-e", endings[i]);
        expect_clean(result);
        cr_expect(
            text_contains(result.err, "never joined: (command line):1: lost\nstack traceback"),
            "%s", result.err);
    }
}

Test(threads, keep_lines_whole) {
    RunResult result = RUN_TVM(
        "-e", PRELUDE "local function say() for _ = 1, 500 do print(1, 2) io.write(1, '\\t', 2, "
                      "'\\n') end end local t = thread.spawn(say) say() t:join()");
    expect_clean(result);
    cr_assert_eq(strlen(result.out), 2000 * strlen("1\t2\n"));
    for (const char *line = result.out; *line; line += strlen("1\t2\n"))
        cr_assert_eq(strncmp(line, "1\t2\n", strlen("1\t2\n")), 0);
}

Test(threads, each_have_the_memory_limit) {
    RunResult result =
        RUN_TVM("--max-memory=4M", "-e",
                PRELUDE "local t = thread.spawn(function() local l while true do l = {l} end end) "
                        "print(pcall(t.join, t))");
    expect_clean(result);
    cr_expect_str_eq(result.out, "false\tnot enough memory\n");
}

Test(threads, guard_the_locale) {
    RunResult result =
        RUN_TVM("-e", PRELUDE "local c = thread.channel() "
                              "local t = thread.spawn(function(c) c:receive() end, c) "
                              "print(pcall(os.setlocale, 'C')) c:close() t:join() "
                              "print(os.setlocale('C'))");
    cr_expect_str_eq(result.out, "false\tcannot change the locale while other threads run\nC\n");
}
