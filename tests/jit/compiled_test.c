/* The compiler from end to end, as a user of tvm sees it. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <string.h>

/* Both must be in the text. */
static bool comes_before(const char *text, const char *first, const char *second) {
    cr_assert(text_contains(text, first) && text_contains(text, second), "%s", text);
    return strstr(text, first) < strstr(text, second);
}

/* Whether the `then` side is laid out first, when the condition holds in `percent` of the calls. */
static bool then_side_comes_first(const char *percent) {
    scratch_write("sides.lua", "local limit = tonumber(...)\n"
                               "local function pick(i, t)\n"
                               "  if i % 100 < limit then t.a = i ~ 1111111\n"
                               "  else t.b = i ~ 2222222 end\n"
                               "end\n"
                               "local t = {a = 0, b = 0}\n"
                               "for i = 1, 2000 do pick(i, t) end\n");
    RunResult result = RUN_TVM("--profile=dynamic", "--compile-after=1000", "--no-osr",
                               "--dump=asm", "sides.lua", percent);
    return comes_before(result.err, "$1111111", "$2222222");
}

Test(compiled, opposite_profiles_give_opposite_block_layouts) {
    cr_expect(then_side_comes_first("90"));
    cr_expect_not(then_side_comes_first("10"));
}

static const char sum_loop[] = "local sum = 0 for i = 1, 1000 do sum = sum + i end print(sum)";

Test(compiled, a_running_loop_goes_native_in_every_mode) {
    const char *const modes[] = {"--profile=none", "--profile=static", "--profile=dynamic",
                                 "--profile=random"};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        RunResult result =
            RUN_TVM(modes[i], "--compile-after=100", "--stats=stats.json", "-e", sum_loop);
        cr_expect_str_eq(result.out, "500500\n");
        cr_expect_eq(scratch_json_number("stats.json", "compiled"), 1, "%s", modes[i]);
    }
}

Test(compiled, without_a_worker_the_script_finishes_with_one_line_about_it) {
    RunResult result =
        run_tvm((RunRequest){.arguments = RUN_LIST("--compile-after=100", "-e", sum_loop),
                             .environment = RUN_LIST("TVM_JIT=./no-worker")});
    cr_expect_eq(result.status, 0);
    cr_expect_str_eq(result.out, "500500\n");
    cr_expect(text_contains(result.err, "no-worker"), "%s", result.err);
    cr_expect_eq(strchr(result.err, '\n'), result.err + strlen(result.err) - 1, "%s", result.err);
}

static const char surprise[] = "local function double(x) return x * 2 end\n"
                               "for i = 1, 20 do double(i) end\n"
                               "for i = 1, 200 do double(i + 0.5) double(i) end\n"
                               "print(double(0.25))";

Test(compiled, an_observed_type_fails_its_guard_once) {
    RunResult result = RUN_TVM("--profile=dynamic", "--compile-after=5", "--no-osr",
                               "--stats=stats.json", "-e", surprise);
    cr_expect_str_eq(result.out, "0.5\n");
    cr_expect_eq(scratch_json_number("stats.json", "deopts"), 1);
    cr_expect_eq(scratch_json_number("stats.json", "compiled"), 2);
}

Test(compiled, a_wrong_prediction_never_deoptimizes) {
    RunResult result = RUN_TVM("--profile=static", "--compile-after=5", "--no-osr",
                               "--stats=stats.json", "-e", surprise);
    cr_expect_str_eq(result.out, "0.5\n");
    cr_expect_eq(scratch_json_number("stats.json", "deopts"), 0);
    cr_expect_eq(scratch_json_number("stats.json", "compiled"), 1);
}

Test(compiled, a_forced_failure_returns_to_the_interpreter_and_changes_no_result) {
    const char *script = "local t, sum = {}, 0\n"
                         "for i = 1, 1000 do t[#t + 1] = i sum = sum + t[i] end print(#t, sum)";
    RunResult plain =
        RUN_TVM("--profile=dynamic", "--compile-after=10", "--stats=plain.json", "-e", script);
    RunResult forced = RUN_TVM("--profile=dynamic", "--compile-after=10", "--fail-guard=7",
                               "--stats=forced.json", "-e", script);
    cr_expect_str_eq(plain.out, "1000\t500500\n");
    cr_expect_str_eq(forced.out, plain.out);
    cr_expect_gt(scratch_json_number("forced.json", "samples"),
                 scratch_json_number("plain.json", "samples") + 1000);
}

/* Whether `lean` is compiled before `bulky`, which is longer but spends its length on an error. */
static bool lean_comes_first(const char *mode) {
    scratch_write(
        "order.lua",
        "function lean(x) return x * 2 + x * 3 + x * 4 + x * 5 + x * 6 + x * 7 end\n"
        "function bulky(x)\n"
        "  if x < 0 then error(x * 2 + x * 3 + x * 4 + x * 5 + x * 6 + x * 7 + x * 8) end\n"
        "end\n"
        "for i = 1, 100000 do lean(i) bulky(i) end\n");
    RunResult result =
        RUN_TVM(mode, "--no-background", "--no-inline", "--trace=queue", "order.lua");
    return comes_before(result.err, "started lean", "started bulky");
}

Test(compiled, predicted_frequencies_order_the_queue) {
    cr_expect(lean_comes_first("--profile=static"));
    cr_expect_not(lean_comes_first("--profile=none"));
}

Test(compiled, stops_assuming_a_string_metatable_that_comes_and_goes) {
    const char *script = "local function shout(s) return s:upper() end\n"
                         "local methods = getmetatable ''\n"
                         "for _ = 1, 5 do\n"
                         "  for _ = 1, 500 do shout 'a' end\n"
                         "  debug.setmetatable('', nil) debug.setmetatable('', methods)\n"
                         "end";
    RUN_TVM("--profile=dynamic", "--compile-after=10", "--no-osr", "--stats=s.json", "-e", script);
    cr_expect_eq(scratch_json_number("s.json", "invalidations"), 1);
}
