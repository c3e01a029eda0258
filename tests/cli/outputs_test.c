/* Logs, statistics and dumps, however the script ends. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEN_TRIPS "for _ = 1, 10 do end "

static void expect_whole_outputs(void) {
    cr_expect(text_contains(scratch_read("log.csv"), ",loop,continue,10,"));
    cr_expect_eq(scratch_json_number("stats.json", "cache_hits"), 0);
    cr_expect_eq(scratch_count("*"), 2, "a temporary file was left");
}

static int run_with_outputs(const char *code, const char *interrupt_after) {
    RunResult result = run_tvm(
        (RunRequest){.arguments = RUN_LIST("--log=log.csv", "--stats=stats.json", "-e", code),
                     .interrupt_after = interrupt_after});
    if (interrupt_after)
        cr_expect(text_contains(result.err, "interrupted!"), "%s", result.err);
    return result.status;
}

Test(outputs, are_written_after_an_error) {
    cr_expect_eq(run_with_outputs(TEN_TRIPS "error()", NULL), 1);
    expect_whole_outputs();
}

Test(outputs, are_written_at_os_exit) {
    cr_expect_eq(run_with_outputs(TEN_TRIPS "os.exit(3)", NULL), 3);
    expect_whole_outputs();
}

Test(outputs, include_the_finalizers_that_os_exit_runs) {
    cr_expect_eq(run_with_outputs("keep = setmetatable({}, {__gc = function() " TEN_TRIPS "end}) "
                                  "os.exit(true, true)",
                                  NULL),
                 0);
    expect_whole_outputs();
}

Test(outputs, are_written_after_ctrl_c) {
    cr_expect_eq(run_with_outputs(TEN_TRIPS "print('ready') io.flush() while true do end", "ready"),
                 1);
    expect_whole_outputs();
}

Test(outputs, leave_the_old_file_until_the_new_one_is_whole) {
    scratch_write("log.csv", "old");
    RunResult result = RUN_TVM("--log=log.csv", "-e", "io.write(io.open('log.csv'):read('a'))");
    cr_expect_str_eq(result.out, "old");
    cr_expect(text_contains(scratch_read("log.csv"), "file,line,"));
}

Test(outputs, that_fail_at_the_end_fail_the_run) {
    cr_assert_eq(mkdir(scratch_path("folder"), S_IRWXU), 0);
    RunResult result = RUN_TVM("--log=folder/log.csv", "-e", "os.remove('folder') os.exit(0)");
    cr_expect_eq(result.status, 1);
    cr_expect(text_contains(result.err, "cannot write folder/log.csv"));
}

Test(outputs, go_through_a_symbolic_link) {
    scratch_write("real.json", "");
    cr_assert_eq(symlink("real.json", scratch_path("link.json")), 0);
    RUN_TVM("--stats=link.json", "-e", "");
    cr_expect(text_contains(scratch_read("real.json"), "\"compiled\""));
}

Test(outputs, follow_what_the_script_printed_to_the_same_file) {
    RunResult result = RUN_TVM("--stats=/dev/stdout", "-e", "print('first')");
    cr_expect(text_contains(result.out, "first\n{"), "%s", result.out);
}

static double count_samples(const char *profile) {
    RUN_TVM(profile, "--max-tier=1", "--stats=stats.json", "-e",
            "local function f(x) return x + 1 end for i = 1, 100000 do f(i) end");
    return scratch_json_number("stats.json", "samples");
}

Test(statistics, count_the_updates_of_counters) {
    /* A call, an addition and a back edge for each trip, and two sites that start the loop. */
    cr_expect_eq(count_samples("--profile=dynamic"), 300002);
    cr_expect_float_eq(count_samples("--profile=random"), 300002.0 / 64, 500);
    cr_expect_eq(count_samples("--profile=static"), 0);
    cr_expect_eq(count_samples("--profile=none"), 0);
}

Test(statistics, have_the_same_keys_as_a_table_and_as_json) {
    static const char *const keys[] = {
        "compiled",          "inlined",           "cache_hits",       "deopts",
        "invalidations",     "samples",           "ir_seconds",       "gcc_seconds",
        "worker_peak_bytes", "minor_collections", "full_collections", "gc_seconds"};
    RunResult table = RUN_TVM("--stats", "-e", "collectgarbage()");
    RUN_TVM("--stats=stats.json", "-e", "collectgarbage()");
    cr_expect_str_empty(table.out);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cr_expect(text_contains(table.err, keys[i]), "%s", keys[i]);
        cr_expect_geq(scratch_json_number("stats.json", keys[i]), 0);
    }
    cr_expect_geq(scratch_json_number("stats.json", "full_collections"), 1);
}

Test(statistics, show_that_gc_stress_collects_all_the_time) {
    RUN_TVM("--gc-stress", "--max-tier=0", "--stats=stats.json", "-e",
            "for _ = 1, 100 do x = {} end");
    cr_expect_geq(scratch_json_number("stats.json", "minor_collections") +
                      scratch_json_number("stats.json", "full_collections"),
                  99);
}

Test(dumps, list_the_bytecode_of_every_function) {
    scratch_write("s.lua", "local function twice(x) return x * 2 end load('return 1', '@../up')");
    cr_expect(text_contains(RUN_TVM("--dump=bytecode", "s.lua").err, "MUL"));
    cr_expect_str_empty(RUN_TVM("--dump=bytecode", "--dump-dir=out", "s.lua").err);
    cr_expect(text_contains(scratch_read("out/001-s.lua.bytecode"), "twice"));
    cr_expect(text_contains(scratch_read("out/002-up.bytecode"), "RETURN"));
}

static const char inlined_cube[] = "local function cube(x)\n"
                                   "    return x * x * x\n"
                                   "end\n"
                                   "local function volume(x) return cube(x) + 1 end\n"
                                   "for i = 1, 100 do volume(i) end\n";

Test(dumps, give_assembly_its_source_lines_through_inlined_calls) {
    scratch_write("s.lua", inlined_cube);
    RunResult result = RUN_TVM("--compile-after=20", "--dump=asm,gimple", "s.lua");
    cr_expect(text_contains(result.err, "# s.lua:2 in cube, inlined at s.lua:4 in volume\n"
                                        "#     return x * x * x\n"),
              "%s", result.err);
    cr_expect(text_contains(result.err, ";; Function lua1_"));
}

Test(dumps, leave_the_objects_that_the_code_runs_from) {
    scratch_write("s.lua", inlined_cube);
    RunResult result = RUN_TVM("--compile-after=20", "--dump=object", "--dump-dir=.", "-e",
                               "dofile('s.lua') print(io.open('/proc/self/maps'):read('a'))");
    cr_expect_geq(scratch_count("code-*.so"), 1);
    cr_expect(text_contains(result.out, "/code-"));
    cr_expect_eq(RUN_TVM("--dump=object", "s.lua").status, 2);
}
