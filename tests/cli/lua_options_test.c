/* The part of the command line that tvm shares with lua. */
#include "tests/support/run.h"

#include <criterion/criterion.h>

static void expect_output(RunResult result, const char *expected) {
    cr_expect_eq(result.status, 0, "%s", result.err);
    cr_expect_str_eq(result.out, expected, "got '%s'", result.out);
}

static void expect_error(RunResult result, const char *expected) {
    cr_expect_eq(result.status, 1);
    cr_expect(text_contains(result.err, expected), "got '%s'", result.err);
}

static RunResult run_with_input(const char *const *arguments, const char *input) {
    return run_tvm((RunRequest){.arguments = arguments, .input = input});
}

Test(lua_options, give_the_script_its_arguments_and_leave_its_options_alone) {
    scratch_write("s.lua", "#!/usr/bin/env tvm\nprint(arg[-1], arg[0], #arg, ...)");
    expect_output(RUN_TVM("--max-tier=0", "s.lua", "-e", "--help"),
                  "--max-tier=0\ts.lua\t2\t-e\t--help\n");
}

Test(lua_options, count_arg_from_the_program_without_a_script) {
    expect_output(RUN_TVM("-e", "print(arg[1], #arg)"), "-e\t2\n");
}

Test(lua_options, pass_on_a_changed_arg) {
    scratch_write("s.lua", "print(select('#', ...))");
    expect_output(RUN_TVM("-e", "for i = 1, 1000 do arg[i] = i end", "s.lua"), "1000\n");
    expect_error(RUN_TVM("-e", "arg = nil", "s.lua"), "'arg' is not a table");
}

Test(lua_options, run_code_and_require_modules_in_order) {
    scratch_write("m.lua", "return {value = base + 1}");
    expect_output(RUN_TVM("-e", "base = 1", "-lm", "-l", "other=m", "-eprint(m.value, other == m)"),
                  "2\ttrue\n");
    expect_error(RUN_TVM("-l", "absent"), "module 'absent' not found");
}

Test(lua_options, run_stdin_without_a_script_or_for_a_dash) {
    expect_output(run_with_input(NULL, "print(1)"), "1\n");
    expect_output(run_with_input(RUN_LIST("-", "x"), "print(...)"), "x\n");
    expect_output(run_with_input(RUN_LIST("-e", "print(2)"), "print(1)"), "2\n");
    expect_error(run_with_input(NULL, "error('why')"), "tvm: stdin:1: why");
}

Test(lua_options, take_anything_for_a_file_after_two_dashes) {
    scratch_write("-", "print('file')");
    expect_output(run_with_input(RUN_LIST("--", "-"), "print('stdin')"), "file\n");
}

Test(lua_options, run_a_script_named_like_a_subcommand_by_its_path) {
    scratch_write("compare", "print('script')");
    expect_output(RUN_TVM("./compare"), "script\n");
}

static RunResult print_x(const char *option, const char *const *environment) {
    return run_tvm(
        (RunRequest){.arguments = RUN_LIST(option, "-e", "print(x)"), .environment = environment});
}

Test(lua_options, run_lua_init_unless_told_not_to) {
    scratch_write("init.lua", "x = 'file'");
    expect_output(print_x("-W", RUN_LIST("LUA_INIT=x = 1")), "1\n");
    expect_output(print_x("-W", RUN_LIST("LUA_INIT=@init.lua")), "file\n");
    expect_output(print_x("-W", RUN_LIST("LUA_INIT=x = 1", "LUA_INIT_5_4=x = 2")), "2\n");
    expect_output(print_x("-E", RUN_LIST("LUA_INIT=x = 1")), "nil\n");
    expect_error(print_x("-W", RUN_LIST("LUA_INIT=error('bad')")), "tvm: LUA_INIT:1: bad");
}

Test(lua_options, turn_warnings_on_from_that_point) {
    RunResult result = RUN_TVM("-e", "warn('early')", "-W", "-e", "warn('late')");
    cr_expect_str_eq(result.err, "Lua warning: late\n");
}

Test(lua_options, show_the_version_without_reading_stdin) {
    RunResult result = run_with_input(RUN_LIST("-v"), "error()");
    cr_expect_eq(result.status, 0);
    cr_expect(text_contains(result.out, "Lua 5.4"));
}

Test(script_ending, runs_finalizers) {
    expect_output(RUN_TVM("-e", "keep = setmetatable({}, {__gc = function() print('gone') end})"),
                  "gone\n");
}

Test(script_ending, gives_the_status_of_os_exit) {
    cr_expect_eq(RUN_TVM("-e", "os.exit(7)").status, 7);
}

Test(script_ending, by_an_error_shows_a_traceback) {
    scratch_write("s.lua", "local function fail()\n  error('why')\nend\nfail()");
    RunResult result = RUN_TVM("s.lua");
    expect_error(result, "tvm: s.lua:2: why\nstack traceback:\n\t[C]: in function 'error'\n");
    expect_error(result, "s.lua:4: in main chunk");
}

Test(script_ending, by_an_error_describes_any_value) {
    expect_error(RUN_TVM("-e", "error({})"), "tvm: (error object is a table value)");
    expect_error(RUN_TVM("-e", "error(42)"), "tvm: 42\n");
    expect_error(
        RUN_TVM("-e", "error(setmetatable({}, {__tostring = function() return 'me' end}))"),
        "tvm: me\n");
}

Test(script_ending, by_too_much_memory_is_an_error_that_can_be_caught) {
    expect_error(RUN_TVM("--max-memory=16M", "-e", "local t = {} for i = 1, 1e8 do t[i] = {} end"),
                 "tvm: not enough memory");
    expect_output(RUN_TVM("--max-memory=16M", "-e", "print(pcall(string.rep, 'x', 1 << 25))"),
                  "false\tnot enough memory\n");
}

static RunResult converse(const char *input) {
    RunResult result = run_with_input(RUN_LIST("-i"), input);
    cr_expect_eq(result.status, 0);
    return result;
}

Test(repl, prints_expressions_and_runs_statements) {
    cr_expect(text_contains(converse("x = 20\nx + 1, nil\n=x\n").out, "> > 21\tnil\n> 20\n> \n"));
}

Test(repl, waits_for_the_rest_of_a_statement) {
    cr_expect(text_contains(converse("for i = 1, 2 do\nprint(i)\nend\n").out, "> >> >> 1\n2\n"));
    cr_expect(text_contains(converse("if true then\n").err, "'end' expected near <eof>"));
}

Test(repl, goes_on_after_an_error) {
    RunResult result = converse("error('why')\nx = = 1\n'alive'\n");
    cr_expect(text_contains(result.err, "stdin:1: why\nstack traceback:"));
    cr_expect(text_contains(result.err, "unexpected symbol near '='"));
    cr_expect_not(text_contains(result.err, "tvm:"));
    cr_expect(text_contains(result.out, "alive\n"));
}

Test(repl, takes_its_prompts_from_globals) {
    cr_expect(text_contains(converse("_PROMPT, _PROMPT2 = 'one ', 2\ndo\nend\n").out, "one 2one "));
}
