/* --cpu-profile. Each program runs for a set amount of CPU time, so that there are enough samples
 * on any machine, and the bounds lie many standard deviations from the true shares. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

/* Lines 1 and 2. It makes no tail call, so its caller stays on the stack. */
#define SPIN_FOR                                                                                   \
    "local function spin(seconds) local x, stop = 0.5, os.clock() + seconds\n"                     \
    "  repeat for _ = 1, 20000 do x = math.sqrt(x + 2) end until os.clock() > stop return x end\n"

static const char *fold(const char *tiers, const char *source) {
    scratch_write("s.lua", source);
    RunResult result = RUN_TVM(tiers, "--cpu-profile=p.folded", "--stats=stats.json", "s.lua");
    cr_assert_eq(result.status, 0, "%s", result.err);
    return scratch_read("p.folded");
}

static double samples_with(const char *folded, const char *part) {
    double samples = 0;
    for (const char *line = folded, *end; (end = strchr(line, '\n')); line = end + 1)
        if (memmem(line, (size_t)(end - line), part, strlen(part)))
            samples += strtod(memrchr(line, ' ', (size_t)(end - line)), NULL);
    return samples;
}

static void expect_share(const char *folded, const char *part, double least, double most) {
    double share = samples_with(folded, part) / samples_with(folded, " ");
    cr_expect(share >= least && share <= most, "%s has %.3f of\n%s", part, share, folded);
}

Test(cpu_profile, splits_time_between_inlined_functions) {
    const char *folded =
        fold("--compile-after=100",
             "local sqrt = math.sqrt\n"
             "local function three(x) return sqrt(sqrt(sqrt(x + 2) + 2) + 2) + 0.0 end\n"
             "local function seven(x) x = sqrt(sqrt(sqrt(x + 2) + 2) + 2)\n"
             "    return sqrt(sqrt(sqrt(sqrt(x + 2) + 2) + 2) + 2) + 0.0 end\n"
             "local function both(x) for _ = 1, 50000 do x = three(seven(x)) end return x end\n"
             "while os.clock() < 1 do result = both(0.5) end\n");
    cr_expect_geq(scratch_json_number("stats.json", "inlined"), 2);
    expect_share(folded, "main chunk (s.lua);both (s.lua:5);seven (s.lua:3) ", 0.55, 0.85);
    expect_share(folded, "main chunk (s.lua);both (s.lua:5);three (s.lua:2) ", 0.15, 0.45);
}

Test(cpu_profile, changes_nothing_that_is_compiled_or_inlined) {
    scratch_write("s.lua", "local function get(p) return p.x end\n"
                           "local function sum(p) return get(p) + get(p) end\n"
                           "for i = 1, 3000 do sum({x = i > 2000 and 0.5 or i}) end\n");
    const char *plain = RUN_TVM("--compile-after=100", "--dump=ir", "s.lua").err;
    const char *sampled = RUN_TVM("--compile-after=100", "--dump=ir", "--cpu-profile", "s.lua").err;
    cr_expect(text_contains(plain, "lua2_"));
    cr_expect_eq(strncmp(plain, sampled, strlen(plain)), 0, "%s", sampled);
}

Test(cpu_profile, follows_calls_through_natives_and_coroutines_in_every_tier) {
    static const char *const tiers[] = {"--max-tier=0", "--max-tier=1", "--compile-after=3"};
    for (size_t i = 0; i < COUNT_OF(tiers); i++)
        expect_share(fold(tiers[i],
                          SPIN_FOR "local function body(...) return spin(...) + 1 end\n"
                                   "local co = coroutine.create(function() pcall(body, 0.3) end)\n"
                                   "coroutine.resume(co)\n"),
                     "main chunk (s.lua);coroutine.resume;anonymous (s.lua:4);pcall;body (s.lua:3);"
                     "spin (s.lua:1)",
                     0.7, 1);
}

Test(cpu_profile, names_library_functions_and_the_collector) {
    const char *folded = fold("--max-tier=2", "local kept, text = {}, ('a'):rep(200000)\n"
                                              "for i = 1, 20000 do kept[i] = {} end\n"
                                              "while os.clock() < 0.2 do text:find('%d') end\n"
                                              "while os.clock() < 0.4 do collectgarbage() end\n");
    expect_share(folded, "main chunk (s.lua);string.find ", 0.2, 0.8);
    expect_share(folded, "main chunk (s.lua);collectgarbage;(collector) ", 0.2, 0.8);
}

Test(cpu_profile, samples_threads_and_not_their_waits) {
    const char *folded = fold("--max-tier=2", "require('tvm.thread').spawn(function()\n" SPIN_FOR
                                              "spin(0.3) end):join()\n");
    expect_share(folded, "(thread);anonymous (s.lua:1);spin (s.lua:2)", 0.7, 1);
}

Test(cpu_profile, survives_recursion_deeper_than_it_follows) {
    const char *folded =
        fold("--compile-after=100",
             SPIN_FOR "local function down(n) return 1 + (n > 0 and down(n - 1) or spin(0.2)) end\n"
                      "down(5000)\n");
    expect_share(folded, "(too deep);down (s.lua:3);down", 0.7, 1);
}

Test(cpu_profile, takes_no_sample_during_its_delay) {
    static const char code[] = SPIN_FOR "spin(0.1) os.exit(3)";
    RunResult result = RUN_TVM("--cpu-profile", "--cpu-profile-delay=1000000", "-e", code);
    cr_expect(text_contains(result.err, "tvm: 0 samples"), "%s", result.err);
    result = RUN_TVM("--cpu-profile", "--cpu-profile-delay=1", "-e", code);
    cr_expect_eq(result.status, 3);
    cr_expect(text_contains(result.err, "  spin ((command line):1)\n"), "%s", result.err);
    cr_expect(text_contains(result.err, "  (command line):2 in spin\n"));
}

Test(cpu_profile, keeps_a_name_from_adding_frames_or_markup) {
    static const char code[] = "load([[" SPIN_FOR "spin(0.05)]], '=a;b</script><!--')()";
    RUN_TVM("--cpu-profile=p.folded", "-e", code);
    cr_expect(text_contains(scratch_read("p.folded"), ";spin (a_b</script><!--:1)"));
    RUN_TVM("--cpu-profile=p.html", "-e", code);
    cr_expect(text_contains(scratch_read("p.html"), "spin (a;b\\u003c/script>\\u003c!--:1)"));
    cr_expect_not(text_contains(scratch_read("p.html"), "<!--"));
}
