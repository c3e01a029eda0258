/* Which code makes the compiler keep locals in the frame, and what happens when none did. */
#include "tests/support/prototypes.h"
#include "tests/support/run.h"

#include <criterion/criterion.h>

Test(reach, takes_in_names_and_any_escape_of_the_library) {
    const char *const bodies[] = {
        "return a.getlocal",         "return function() a('setlocal') end",
        "return debug[a]",           "return pairs(_G.debug)",
        "local d = require 'debug'", "return package.loaded.debug",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        cr_expect(prototype_can_reach_locals(function_with_body(bodies[i])), "%s", bodies[i]);
}

Test(reach, leaves_out_other_functions_and_other_uses_of_the_word) {
    const char *const bodies[] = {"return debug and debug.traceback()", "a('debug', b.debug)",
                                  "return require('debug').getinfo(1)"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        cr_expect_not(prototype_can_reach_locals(function_with_body(bodies[i])), "%s", bodies[i]);
}

Test(reach, a_local_that_was_optimized_away_is_an_error_once) {
    const char *script = "local get = _G['de' .. 'bug']['get' .. 'local']\n"
                         "local function f() local n = 0 for i = 1, 3 do n = n + i end\n"
                         "  print(pcall(get, 2, 1)) end\n"
                         "f() f()";
    RunResult result = RUN_TVM("--profile=none", "--compile-immediately", "-e", script);
    cr_expect(text_contains(result.out, "false\tcannot reach a local"), "%s", result.out);
    cr_expect(text_contains(result.out, "true\tn\t6"), "%s", result.out);
}
