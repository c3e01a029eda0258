/* Running out of memory, by --max-memory, by the system's limit, and by --fail-allocation. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <limits.h>
#include <stdio.h>

/* Returns the peak of resident memory, in megabytes. */
static long exhaust(const char *tier, const char *limit, unsigned address_space_megabytes) {
    char script[PATH_MAX];
    cr_assert_not_null(realpath("tests/cli/exhausting.lua", script));
    RunResult run = run_tvm((RunRequest){.arguments = RUN_LIST(tier, limit, script),
                                         .address_space_megabytes = address_space_megabytes});
    cr_assert_eq(run.status, 0, "%s after:\n%s", run.err, run.out);
    cr_assert(text_contains(run.out, "\nshapes\n"));
    return strtol(strrchr(run.out, '\n'), NULL, 10) / 1024;
}

Test(memory, limit_holds_for_all_that_a_script_can_grow) {
    cr_assert_leq(exhaust("--max-tier=0", "--max-memory=16M", 0), 64);
}

Test(memory, limit_holds_in_compiled_code) {
    cr_assert_leq(exhaust("--no-background", "--max-memory=16M", 0), 64);
}

Test(memory, running_out_of_address_space_is_catchable) {
    cr_assert_geq(exhaust("--max-tier=1", "--max-memory=1T", 128), 30);
}

Test(memory, stacks_give_their_addresses_back) {
    const char *script = "local function nest() return coroutine.wrap(nest)() end\n"
                         "assert(not pcall(nest))\n"
                         "local all = {}\n"
                         "for i = 1, 100000 do\n"
                         "    all[i] = coroutine.wrap(function() coroutine.yield() return i end)\n"
                         "    all[i]()\n"
                         "end\n"
                         "print(all[1]() + all[#all]())";
    RunResult run = run_tvm((RunRequest){.arguments = RUN_LIST("--max-tier=0", "-e", script),
                                         .address_space_megabytes = 400});
    cr_assert_str_eq(run.out, "100001\n", "%s", run.err);
}

Test(memory, garbage_does_not_stand_in_the_way_of_a_long_string) {
    RunResult run = RUN_TVM("--max-memory=16M", "-e",
                            "for i = 1, 5 do local s = ('x'):rep(10 << 20) type(s) s = nil end");
    cr_assert_eq(run.status, 0, "%s", run.err);
}

Test(memory, any_allocation_of_a_run_can_be_made_to_fail) {
    int caught = 0, uncaught = 0;
    for (int number = 1;; number++) {
        char option[64];
        snprintf(option, sizeof option, "--fail-allocation=%d", number);
        RunResult run = RUN_TVM(option, "-e", "print(pcall(function() return #{{}, {}} end))");
        if (strcmp(run.out, "true\t2\n") == 0)
            break;
        if (run.status == 0) {
            cr_assert_str_eq(run.out, "false\tnot enough memory\n");
            caught++;
        } else {
            cr_assert_eq(run.status, 1);
            cr_assert_str_eq(run.err, "tvm: not enough memory\n");
            uncaught++;
        }
    }
    cr_assert(caught >= 4 && uncaught >= 4);
}
