/* A helper that callers share keeps a clean profile for each. */
#include "tests/support/run.h"

#include <criterion/criterion.h>

/* From iteration `arg[1]` on, the first caller brings the second's tables too. */
static const char script[] = "local function mass(item) return item.mass end\n"
                             "local items = {{mass = 1}, {id = 0, mass = 2}}\n"
                             "local turn, total = tonumber(arg[1]), 0\n"
                             "for i = 1, 300000 do\n"
                             "  total = total + mass(items[i // turn > 0 and i % 2 + 1 or 1])\n"
                             "  total = total + mass(items[2])\n"
                             "end\n"
                             "print(total)";

Test(splitting, gives_each_caller_its_own_shape) {
    scratch_write("s.lua", script);
    RunResult split =
        RUN_TVM("--no-background", "--trace=split", "--report=specializations", "s.lua", "999999");
    cr_expect_str_eq(split.out, "900000\n");
    cr_expect(
        text_contains(split.err, "line 5, has 1 of 2 cases of GET_FIELD 'mass': table {mass}"),
        "%s", split.err);
    cr_expect(text_contains(split.err, "line 6, has 1 of 2 cases of GET_FIELD 'mass': table {id,"));
    cr_expect_not(text_contains(split.err, "shape #2"));
    RunResult shared = RUN_TVM("--no-background", "--no-split", "--trace=split",
                               "--report=specializations", "s.lua", "999999");
    cr_expect(text_contains(shared.err, "shape #2"));
    cr_expect_not(text_contains(shared.err, "split for"));
}

Test(splitting, learns_from_a_failed_guard) {
    scratch_write("s.lua", script);
    RunResult result =
        RUN_TVM("--no-background", "--trace=split", "--stats=stats.json", "s.lua", "200001");
    cr_expect_str_eq(result.out, "950000\n");
    cr_expect(text_contains(result.err, "a guard of one caller's copy failed"), "%s", result.err);
    cr_expect_not(text_contains(result.err, "no longer splitting"), "%s", result.err);
}

Test(splitting, leaves_the_shared_counters_as_they_are) {
    scratch_write("s.lua", script);
    const char *modes[] = {"--profile=dynamic", "--profile=random"};
    for (int i = 0; i < 2; i++) {
        RunResult result = RUN_TVM(modes[i], "--compile-only=nothing", "--trace=split",
                                   "--save-profile=split.json", "s.lua", "500");
        cr_expect(text_contains(result.err, "counting by caller in mass"));
        RUN_TVM(modes[i], "--compile-only=nothing", "--no-split", "--save-profile=shared.json",
                "s.lua", "500");
        cr_expect_str_eq(scratch_read("split.json"), scratch_read("shared.json"));
    }
}
