/* A script's surroundings: how its file was saved, the locale, coverage, and Ctrl-C. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>

Test(surroundings, a_mark_a_first_line_and_crlf_change_neither_text_nor_lines) {
    scratch_write("größe.lua",
                  "\xEF\xBB\xBF#!/usr/bin/env tvm\r\nprint(#[[a\r\nb]])\r\nerror('ü')\r\n");
    RunResult result = RUN_TVM("größe.lua");
    cr_expect_str_eq(result.out, "3\n");
    cr_expect_str_eq(result.err,
                     "tvm: größe.lua:4: ü\nstack traceback:\n\t[C]: in function 'error'\n"
                     "\tgröße.lua:4: in main chunk\n\t[C]: in ?\n");
}

Test(surroundings, the_locale_sets_the_decimal_point_and_the_order_of_strings) {
    const char *script = "assert(os.execute('localedef -i de_DE -f ISO-8859-1 ./de_DE'))\n"
                         "assert(os.setlocale('de_DE'))\n"
                         "print(1.5, 2.0, 1.5e20, ('%.2f %g %q'):format(1, 2, 1.5))\n"
                         "print(tonumber('1,5') + '1.5', load('return 1.5, 1,5')())\n"
                         "local words = {'b', 'C', 'a\\0b', 'a\\0'} table.sort(words)\n"
                         "print(#words[1], #words[2], words[4], 'a' < 'B')";
    RunResult result = run_tvm(
        (RunRequest){.arguments = RUN_LIST("-e", script), .environment = RUN_LIST("LOCPATH=.")});
    cr_expect_str_eq(result.out,
                     "1,5\t2,0\t1,5e+20\t1,00 2 0x1.8p+0\n3,0\t1,5\t1\t5\n2\t3\tC\ttrue\n", "%s%s",
                     result.out, result.err);
}

Test(surroundings, exiting_from_a_coroutine_closes_the_variables_of_the_main_one) {
    RunResult result = RUN_TVM(
        "-e", "local _ <close> = setmetatable({}, {__close = function() print('closed') end})"
              "coroutine.wrap(os.exit)(3, true)");
    cr_expect_eq(result.status, 3);
    cr_expect_str_eq(result.out, "closed\n");
}

Test(surroundings, coverage_changes_no_event_of_a_hook) {
    scratch_write("s.lua", "local function f(n)\n if n then n = 1 else n = 2 end\n return n end\n"
                           "debug.sethook(print, 'l', 1) f(1) debug.sethook()");
    RunResult plain = RUN_TVM("s.lua");
    cr_expect(text_contains(plain.out, "line\t2\ncount\tnil\n"), "%s", plain.out);
    cr_expect_str_eq(RUN_TVM("--coverage=s.info", "s.lua").out, plain.out);
}

/* Each is compiled by the time it says that it is ready, and calls nothing afterwards. */
static const char *const endless_loops[] = {
    "local n = 0 while true do n = n + 1 if n == 500 then print('ready') end end",
    "for i = 1, math.huge do if i == 500 then print('ready') end end",
    "local n = 0 ::again:: n = n + 1 if n == 500 then print('ready') end goto again",
    "local function f(n) if n == 500 then print('ready') end return f(n + 1) end f(1)",
};

Test(surroundings, ctrl_c_stops_any_loop_in_any_tier) {
    const char *const tiers[] = {"--max-tier=0", "--profile=static", "--profile=random"};
    for (size_t i = 0; i < COUNT_OF(endless_loops) * COUNT_OF(tiers); i++) {
        const char *loop = endless_loops[i / COUNT_OF(tiers)];
        RunResult result = run_tvm((RunRequest){
            .arguments = RUN_LIST(tiers[i % COUNT_OF(tiers)], "--compile-after=10", "-e", loop),
            .interrupt_after = "ready"});
        cr_expect_eq(result.status, 1, "%s", loop);
        cr_expect(text_contains(result.err, "interrupted!"), "%s: %s", loop, result.err);
    }
}
