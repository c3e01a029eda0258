/* --coverage, on programs whose counts can be worked out by hand. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>

static const char *const tiers[][2] = {
    {"--profile=none", "--max-tier=0"},
    {"--profile=random", "--max-tier=1"},
    {"--profile=dynamic", "--compile-after=5"},
    {"--profile=static", "--compile-after=5"},
};

/* `records` ends with NULL. */
static void expect_in_every_tier(const char *source, const char *const *records) {
    scratch_write("s.lua", source);
    for (size_t i = 0; i < COUNT_OF(tiers); i++) {
        RunResult result =
            RUN_TVM(tiers[i][0], tiers[i][1], "--fail-guard=5", "--coverage=c.info", "s.lua");
        cr_assert_eq(result.status, 0, "%s", result.err);
        const char *counts = scratch_read("c.info");
        for (const char *const *record = records; *record; record++)
            cr_expect(text_contains(counts, *record), "%s: no %s in\n%s", tiers[i][0], *record,
                      counts);
    }
}

Test(coverage, counts_lines_functions_and_branches) {
    expect_in_every_tier(
        "local function sign(x)\n"
        "    if x < 30 then\n" /* 2 */
        "        return -1\n"
        "    elseif x > 1000 then\n" /* 4 */
        "        return 0\n"
        "    end\n" /* 6 */
        "    return 1\n"
        "end\n" /* 8 */
        "local function never(x) return x and 1 end\n"
        "local n = 0\n" /* 10 */
        "while n < 100 do\n"
        "    n = n + 1\n" /* 12 */
        "    if sign(n) == 0 then\n"
        "        print(never)\n" /* 14 */
        "    end\n"
        "end\n",
        RUN_LIST("FN:1,sign\nFNDA:100,sign\n", "FNDA:0,never\n", "FNF:2\nFNH:1\n",
                 "BRDA:2,2,0,29\nBRDA:2,2,1,71\n", "BRDA:9,4,0,-\n",
                 "DA:1,1\nDA:2,100\nDA:3,29\nDA:4,71\nDA:5,0\nDA:7,71\nDA:9,1\n",
                 "DA:9,1\nDA:10,1\nDA:11,101\nDA:12,100\nDA:13,100\nDA:14,0\nLF:12\nLH:10\n"));
}

Test(coverage, leaves_out_what_an_error_or_exit_skips) {
    expect_in_every_tier(
        "local function risky(n)\n"
        "    local result = n % 3 ~= 0 and n or nil\n" /* 2 */
        "    result = result + 1\n"
        "    return result\n" /* 4 */
        "end\n"
        "local function outer(n)\n" /* 6 */
        "    local a = risky(n)\n"
        "    return a\n" /* 8 */
        "end\n"
        "for i = 1, 300 do pcall(outer, i) end\n" /* 10 */
        "os.exit(0)\n"
        "print(1)\n",
        RUN_LIST("DA:3,300\nDA:4,200\n", "DA:7,300\nDA:8,200\n", "DA:11,1\nDA:12,0\n"));
}

Test(coverage, leaves_out_what_a_coroutine_never_gets_to) {
    expect_in_every_tier("local function endless()\n"
                         "    while true do\n" /* 2 */
                         "        coroutine.yield()\n"
                         "        x = 1\n" /* 4 */
                         "    end\n"
                         "end\n"
                         "for i = 1, 90 do\n"
                         "    local co = coroutine.create(endless)\n"
                         "    for _ = 1, 11 do coroutine.resume(co) end\n"
                         "    if i <= 30 then coroutine.close(co) end\n"
                         "    if i == 60 then collectgarbage() end\n"
                         "end\n",
                         RUN_LIST("FNDA:90,endless\n", "DA:3,990\nDA:4,900\n"));
}

Test(coverage, sums_threads_and_copies_of_a_file) {
    scratch_write("part.lua", "local function f() end\nfor _ = 1, 20000 do\n    f()\nend\n");
    expect_in_every_tier("local spawn = require('tvm.thread').spawn\n"
                         "local function work() dofile('part.lua') end\n"
                         "local a, b = spawn(work), spawn(work)\n"
                         "work() a:join() b:join()\n",
                         RUN_LIST("FNDA:3,work\n", "FNDA:60000,f\n", "DA:3,60000\n"));
}

Test(coverage, gives_functions_of_one_name_different_ones) {
    expect_in_every_tier(
        "local function f() end\nlocal function f() end\nlocal g = {function() end}",
        RUN_LIST("FN:1,f\n", "FN:2,f@2\n", "FN:3,anonymous@3\n"));
}

Test(coverage, counts_inlined_getters_exactly_and_inlines_as_without) {
    scratch_write("s.lua", "local Point = {}\n"
                           "function Point:get() return self.x end\n"
                           "local point, sum = setmetatable({x = 1}, {__index = Point}), 0\n"
                           "for _ = 1, 5000 do sum = sum + point:get() end\n");
    RUN_TVM("--compile-after=100", "--stats=plain.json", "s.lua");
    RUN_TVM("--compile-after=100", "--stats=covered.json", "--coverage=c.info", "s.lua");
    cr_expect(text_contains(scratch_read("c.info"), "FNDA:5000,Point:get\n"));
    cr_expect_geq(scratch_json_number("plain.json", "inlined"), 1);
    cr_expect_eq(scratch_json_number("covered.json", "inlined"),
                 scratch_json_number("plain.json", "inlined"));
}
