/* The code cache, from one run of tvm to the next. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define CACHED "--cache=cache", "--stats=stats.json"
#define EAGER CACHED, "--compile-after=100"
#define ENTRIES "cache/*.tvmcode"

static const char SUM[] = "local helper = require 'helper'\n"
                          "local function add(a, b) return a + helper.weigh(b) end\n"
                          "local sum = 0 for i = 1, 1000 do sum = add(sum, i) end print(sum)";

static void write_sum(void) {
    scratch_write("sum.lua", SUM);
    scratch_write("helper.lua", "return {weigh = function(n) return 2 * n end}");
    setenv("LUA_PATH", "?.lua", true);
}

static double statistic(const char *key) {
    return scratch_json_number("stats.json", key);
}

static void expect_output(RunResult result, const char *output) {
    cr_expect_eq(result.status, 0);
    cr_expect_str_eq(result.out, output);
    cr_expect_str_empty(result.err);
}

static void fill_with_sum(void) {
    write_sum();
    expect_output(RUN_TVM(EAGER, "sum.lua"), "1001000\n");
    cr_assert_gt(statistic("compiled"), 0);
    cr_expect_eq(statistic("cache_hits"), 0);
}

/* Returns the hits. The script is too short to compile anything unless it is told to. */
static double run_sum(void) {
    expect_output(RUN_TVM(CACHED, "sum.lua"), "1001000\n");
    cr_expect_eq(statistic("compiled"), 0);
    return statistic("cache_hits");
}

static void each_entry(void (*visit)(const char *path)) {
    glob_t found;
    cr_assert_eq(glob(scratch_path(ENTRIES), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        visit(found.gl_pathv[i]);
    globfree(&found);
}

Test(cache, starts_the_next_run_native_even_without_a_compiler) {
    fill_with_sum();
    setenv("TVM_JIT", "/no/such/worker", true);
    cr_expect_gt(run_sum(), 0);
    cr_expect_lt(statistic("samples"), 20);
}

static double hits_by_default(const char *variable, const char *option) {
    char setting[PATH_MAX];
    snprintf(setting, sizeof setting, "%s=%s", variable, scratch_path(""));
    expect_output(
        run_tvm((RunRequest){.arguments = RUN_LIST(option, "--stats=stats.json", "sum.lua"),
                             .environment = RUN_LIST(setting)}),
        "1001000\n");
    return statistic("cache_hits");
}

Test(cache, is_on_by_default_unless_an_option_studies_the_compiler) {
    write_sum();
    cr_expect_eq(hits_by_default("HOME", "--seed=2"), 0);
    cr_expect_eq(scratch_count(".cache"), 0, "a script with nothing hot leaves nothing");
    RUN_TVM("--cache=.cache/tvm", "--compile-after=100", "sum.lua");
    cr_expect_gt(hits_by_default("HOME", "--seed=2"), 0);
    cr_expect_eq(hits_by_default("HOME", "--no-background"), 0);
    cr_expect_eq(hits_by_default("HOME", "--cache=off"), 0);
    cr_assert_eq(rename(scratch_path(".cache/tvm"), scratch_path("tvm")), 0);
    cr_expect_gt(hits_by_default("XDG_CACHE_HOME", "--seed=2"), 0);
    cr_expect_eq(hits_by_default("TVM_CACHE", "--seed=2"), 0);
}

Test(cache, is_private_and_holds_only_entries) {
    fill_with_sum();
    struct stat status;
    cr_assert_eq(stat(scratch_path("cache"), &status), 0);
    cr_expect_eq(status.st_mode & (S_IRWXG | S_IRWXO), 0);
    cr_expect_eq(scratch_count("cache/*"), scratch_count(ENTRIES));

    chmod(scratch_path("cache"), S_IRWXU | S_IWOTH);
    RunResult result = RUN_TVM(CACHED, "sum.lua");
    cr_expect_str_eq(result.out, "1001000\n");
    cr_expect(text_contains(result.err, "not used: another user"), "%s", result.err);
    cr_expect_eq(statistic("cache_hits"), 0);
}

Test(cache, follows_an_edit_of_an_inlined_function) {
    fill_with_sum();
    scratch_write("helper.lua", "return {weigh = function(n) return 3 * n end}");
    expect_output(RUN_TVM(EAGER, "sum.lua"), "1501500\n");
    cr_expect_eq(statistic("cache_hits"), 0);
}

Test(cache, outlasts_an_edit_elsewhere_and_gives_the_new_lines) {
    static const char code[] = "local function half(n) return n // 2 end\n"
                               "for i = 1, 1000 do half(i) end print(select(2, pcall(half, {})))";
    scratch_write("edit.lua", code);
    RUN_TVM(EAGER, "edit.lua");
    char edited[sizeof code + 32];
    snprintf(edited, sizeof edited, "local unused = {}\n\n%s", code);
    scratch_write("edit.lua", edited);
    cr_expect(text_contains(RUN_TVM(CACHED, "edit.lua").out, "edit.lua:3: attempt"));
    cr_expect_gt(statistic("cache_hits"), 0);
}

Test(cache, keeps_modes_and_options_apart) {
    fill_with_sum();
    static const char *const others[] = {"--profile=dynamic", "--profile=static", "--profile=none",
                                         "--no-inline", "--log=log.csv"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        cr_expect_eq(RUN_TVM(CACHED, others[i], "sum.lua").status, 0);
        cr_expect_eq(statistic("cache_hits"), 0, "%s", others[i]);
    }
}

Test(cache, checks_what_the_code_assumed) {
    scratch_write("assume.lua",
                  "local step, selector = tonumber(arg[1]), arg[2]\n"
                  "local function f(...) return select(selector, ...) * step end\n"
                  "local sum = 0 for _ = 1, 1000 do sum = sum + f(7, 8) end print(sum)");
    expect_output(RUN_TVM(EAGER, "assume.lua", "1", "#"), "2000\n");
    expect_output(RUN_TVM(EAGER, "assume.lua", "1", "1"), "7000\n");
    expect_output(RUN_TVM(EAGER, "assume.lua", "2", "#"), "4000\n");
    expect_output(RUN_TVM(EAGER, "assume.lua", "0.5", "#"), "1000.0\n");
}

/* An entry breaks up its bytes with masks, so this looks for a part of each secret at two places.
 */
static void expect_no_secret(const char *path) {
    static const char *const parts[] = {"swor", "fish", "\x66\x55\x44", "\x33\x22\x11"};
    static char bytes[1 << 20];
    int file = open(path, O_RDONLY);
    ssize_t size = read(file, bytes, sizeof bytes);
    close(file);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        cr_expect_null(memmem(bytes, (size_t)size, parts[i], strlen(parts[i])), "part %zu", i);
}

Test(cache, holds_none_of_the_input_and_serves_other_inputs) {
    scratch_write("input.lua",
                  "local n, same, record = tonumber(arg[1]), arg[1] + 0, {[arg[2]] = 1}\n"
                  "local function f(x) return (n == same and x ~ n or 0) + record[arg[2]] end\n"
                  "local last for i = 1, 1000 do last = f(i) end print(last)");
    expect_output(RUN_TVM(EAGER, "input.lua", "0x112233445566", "swordfish"), "18838586676879\n");
    each_entry(expect_no_secret);
    expect_output(RUN_TVM(EAGER, "input.lua", "4096", "swordfish"), "5097\n");
    cr_expect_eq(statistic("compiled"), 0);
}

Test(cache, remembers_the_profile_when_a_guard_fails) {
    scratch_write(
        "phases.lua",
        "local function f(x) if x == 1 then return 1 elseif x == 2 then return 2 end\n"
        "  return 3 end\n"
        "for word in arg[1]:gmatch('.') do string.gsub((' '):rep(500), '.',\n"
        "  load('local f, x = ... return function() local _ = f(x) end')(f, word + 0)) end");
    RUN_TVM(EAGER, "--no-inline", "phases.lua", "1");
    RUN_TVM(EAGER, "--no-inline", "phases.lua", "2");
    cr_expect_gt(statistic("deopts"), 0);
    RUN_TVM(EAGER, "--no-inline", "phases.lua", "12");
    cr_expect_eq(statistic("deopts"), 0);
}

Test(cache, lets_short_runs_make_progress) {
    scratch_write("short.lua",
                  "local sum = 0 for i = 1, 200000 do sum = sum + i % 7 end print(sum)");
    int runs = 0;
    do
        expect_output(RUN_TVM(CACHED, "short.lua"), "599997\n");
    while (statistic("cache_hits") == 0 && ++runs < 40);
    cr_expect_gt(statistic("cache_hits"), 0);
}

static void flip_a_byte(const char *path) {
    int file = open(path, O_RDWR);
    off_t middle = lseek(file, 0, SEEK_END) / 2;
    char byte = 0;
    cr_assert_eq(pread(file, &byte, 1, middle), 1);
    cr_assert_eq(pwrite(file, &(char){(char)(byte ^ 1)}, 1, middle), 1);
    close(file);
}

static void cut_short(const char *path) {
    cr_assert_eq(truncate(path, 3), 0);
}

static void open_to_others(const char *path) {
    cr_assert_eq(chmod(path, S_IRUSR | S_IWOTH), 0);
}

static void replace_by_pipe(const char *path) {
    cr_assert(unlink(path) == 0 && mkfifo(path, S_IRUSR | S_IWUSR) == 0);
}

Test(cache, ignores_and_replaces_damaged_entries) {
    void (*const damages[])(const char *) = {flip_a_byte, cut_short, open_to_others,
                                             replace_by_pipe};
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        fill_with_sum();
        cr_expect_gt(run_sum(), 0);
        each_entry(damages[i]);
        cr_expect_eq(run_sum(), 0, "damage %zu", i);
    }
}

Test(cache, changes_no_result_if_files_cannot_grow) {
    fill_with_sum();
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024, 1024}), 0);
    cr_expect_eq(run_sum(), 0);
}

Test(cache, changes_no_result_if_it_cannot_be_made) {
    write_sum();
    RunResult result = RUN_TVM("--cache=sum.lua/cache", "--compile-after=100", "sum.lua");
    cr_expect_str_eq(result.out, "1001000\n");
    cr_expect(text_contains(result.err, "not used: Not a directory"), "%s", result.err);
}

Test(cache, is_saved_however_the_script_ends) {
    static const char *const scripts[] = {
        "for _ = 1, 1000 do end error()",
        "for _ = 1, 1000 do end os.exit(1)",
        "require('tvm.thread').spawn(function() for _ = 1, 1000 do end os.exit(1) end):join()",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        RUN_TVM(EAGER, "-e", scripts[i]);
        cr_expect_eq(RUN_TVM(CACHED, "-e", scripts[i]).status, 1);
        cr_expect_eq(statistic("cache_hits"), 1, "%s", scripts[i]);
    }
}

Test(cache, is_counted_and_cleared_without_touching_other_files) {
    fill_with_sum();
    scratch_write("cache/notes.txt", "mine");
    scratch_write("info.json", RUN_TVM("cache", "info", "--cache=cache", "--json").out);
    cr_expect_eq(scratch_json_number("info.json", "entries"), scratch_count(ENTRIES));
    cr_expect_eq(RUN_TVM("cache", "clear", "--cache=cache").status, 0);
    cr_expect_eq(scratch_count("cache/*"), 1);
    cr_expect_eq(run_sum(), 0);
    cr_expect_eq(RUN_TVM("cache", "clear", "--cache=missing").status, 0);
    cr_expect_eq(RUN_TVM("cache", "empty", "--cache=cache").status, 2);
}

Test(cache, is_filled_ahead_of_time_without_running_anything) {
    write_sum();
    expect_output(RUN_TVM("compile", "--cache=cache", "sum.lua", "./helper.lua"),
                  "compiled 3 functions and loops into cache\n");
    setenv("TVM_JIT", "/no/such/worker", true);
    static const char *const modes[] = {"--profile=random", "--profile=static", "--profile=none"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        expect_output(RUN_TVM(CACHED, modes[i], "sum.lua"), "1001000\n");
        cr_expect_eq(statistic("cache_hits") > 0, i < 2, "%s", modes[i]);
    }
    cr_expect_eq(RUN_TVM("compile", "--cache=cache", "sum.lua").status, 1);
}

Test(cache, is_filled_ahead_of_time_from_a_profile) {
    write_sum();
    RUN_TVM("--max-tier=1", "--save-profile=run.json", "sum.lua");
    cr_expect_eq(
        RUN_TVM("compile", "--cache=cache", "--use-profile=run.json", "sum.lua", "helper.lua")
            .status,
        0);
    cr_expect_gt(run_sum(), 0);
    cr_expect_eq(statistic("deopts"), 0);
}

Test(cache, compile_names_what_is_wrong) {
    scratch_write("wrong.lua", "x = = 1");
    RunResult result = RUN_TVM("compile", "--cache=cache", "wrong.lua");
    cr_expect_eq(result.status, 1);
    cr_expect(text_contains(result.err, "wrong.lua:1:"), "%s", result.err);
    cr_expect(text_contains(RUN_TVM("compile", "--cache=cache", "none.lua").err, "cannot open"));
    cr_expect_eq(RUN_TVM("compile", "--cache=cache").status, 2);
    cr_expect_eq(RUN_TVM("compile", "--cache=off", "wrong.lua").status, 2);
}

/* Each kind of input takes branches of its own. A run ends before its code is compiled. */
static double run_kind(const char *kind) {
    RunResult result = RUN_TVM(CACHED, "--ratio=auto", "kinds.lua", kind);
    cr_expect_eq(result.status, 0, "%s", result.err);
    return statistic("recalled_runs");
}

static void write_kinds(void) {
    write_sum();
    scratch_write("kinds.lua", "local helper, odd, sum = require 'helper', arg[1] == 'odd', 0\n"
                               "for i = 1, 50000 do\n"
                               "  if odd then sum = sum - (i % 3 == 0 and 1 or 2)\n"
                               "  else sum = sum + helper.weigh(i) end\n"
                               "end print(sum)");
}

Test(cache, sums_the_profiles_of_like_runs_for_the_tuner) {
    write_kinds();
    cr_expect_eq(run_kind("usual"), 0);
    double first_ratio = statistic("ratio");
    cr_expect_eq(run_kind("usual"), 1);
    cr_expect_eq(run_kind("odd"), 2);
    cr_expect_eq(run_kind("usual"), 2);
    cr_expect_eq(run_kind("usual"), 3);
    cr_expect_geq(statistic("ratio"), first_ratio);
    scratch_write("kinds.lua", "");
    run_kind("usual");
    cr_expect_eq(statistic("ratio"), 256);
}

Test(cache, compiles_ahead_from_the_runs_of_the_same_mode) {
    write_kinds();
    run_kind("usual");
    run_kind("usual");
    expect_output(RUN_TVM("compile", "--cache=cache", "--profile=dynamic", "kinds.lua"),
                  "compiled 1 functions and loops into cache\n");
    expect_output(
        RUN_TVM("compile", "--cache=cache", "--profile=random", "kinds.lua"),
        "compiled 2 functions and loops into cache, from the profiles of 2 earlier runs\n");
    setenv("TVM_JIT", "/no/such/worker", true);
    expect_output(RUN_TVM(CACHED, "kinds.lua", "usual"), "2500050000\n");
    cr_expect_gt(statistic("cache_hits"), 0);
    cr_expect_eq(statistic("deopts"), 0);
    unsetenv("TVM_JIT");
    expect_output(RUN_TVM(CACHED, "kinds.lua", "odd"), "-83334\n");
    cr_expect_gt(statistic("deopts"), 0);
}
