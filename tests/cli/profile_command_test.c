/* `tvm profile`, as a user meets it. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdio.h>

/* Takes the percentages of digits and of letters in its text, and a seed. */
static const char scanner[] =
    "local function digit(c) if c % 2 == 0 then return 1 end return 2 end\n"
    "local function letter(c) if c % 2 == 0 then return 3 end return 4 end\n"
    "local digits, letters = tonumber(arg[1]), tonumber(arg[2])\n"
    "math.randomseed(tonumber(arg[3]))\n"
    "for _ = 1, 20000 do\n"
    "  local c = math.random(100)\n"
    "  if c <= digits then digit(c) elseif c > 100 - letters then letter(c) end\n"
    "end\n";

static void save(const char *name, const char *mode, const char *digits, const char *letters,
                 int seed) {
    char path[64], seed_option[32];
    snprintf(path, sizeof path, "--save-profile=%s", name);
    snprintf(seed_option, sizeof seed_option, "--seed=%d", seed);
    if (!scratch_read("scan.lua"))
        scratch_write("scan.lua", scanner);
    RunResult result = RUN_TVM("--max-tier=1", mode, seed_option, path, "scan.lua", digits, letters,
                               strchr(seed_option, '=') + 1);
    cr_assert_eq(result.status, 0, "%s", result.err);
}

static json_t *parse(RunResult result) {
    cr_assert_eq(result.status, 0, "%s", result.err);
    json_t *json = json_loads(result.out, 0, NULL);
    cr_assert_not_null(json, "%s", result.out);
    return json;
}

static double figure(RunResult result, const char *key) {
    json_t *json = parse(result);
    cr_assert(json_is_number(json_object_get(json, key)), "%s", key);
    double number = json_number_value(json_object_get(json, key));
    json_decref(json);
    return number;
}

static void expect_member(RunResult result, const char *key, const char *expected) {
    json_t *json = parse(result);
    char *text = json_dumps(json_object_get(json, key), JSON_COMPACT);
    cr_expect_str_eq(text, expected);
    free(text);
    json_decref(json);
}

static void save_exact(const char *name, const char *code) {
    char path[64];
    snprintf(path, sizeof path, "--save-profile=%s", name);
    scratch_write("a.lua", code);
    cr_assert_eq(RUN_TVM("--max-tier=1", "--profile=dynamic", path, "a.lua", name).status, 0);
}

Test(profile_command, shows_sites_and_calls_by_caller) {
    save_exact("p.json", "local function leaf(p) return p.x * 2 end\n"
                         "local function twice(p) leaf(p) leaf(p) end\n"
                         "for _ = 1, 10 do twice{x = 1, y = 2} leaf{x = 0.5, y = 2} end");
    const char *out = RUN_TVM("profile", "show", "--calls", "p.json").out;
    cr_expect(text_contains(out, "20  twice (a.lua:2) -> leaf (a.lua:1)\n"), "%s", out);
    cr_expect(text_contains(out, "10  main chunk (a.lua) -> leaf (a.lua:1)\n"));
    cr_expect(text_contains(out, "66.7% integer, integer; 33.3% float, integer\n"));
    cr_expect(text_contains(out, "100% {x, y}\n"));
}

Test(profile_command, shows_the_waits_and_shapes_of_a_thread) {
    save_exact("p.json", "local thread = require 'tvm.thread' local channel = thread.channel()\n"
                         "local waiter = thread.spawn(function(source)\n"
                         "  local point = {x = 1, y = 2} point.x = point.y\n"
                         "  source:receive()\n"
                         "end, channel)\n"
                         "pcall(channel.receive, channel) -- until both wait: a deadlock\n"
                         "channel:close() waiter:join()");
    RUN_TVM("profile", "merge", "-o", "sum", "p.json", "p.json");
    const char *out = RUN_TVM("profile", "show", "--locks", "--top=99", "sum").out;
    const char *locks = strstr(out, "wait on a channel");
    cr_assert_not_null(locks, "%s", out);
    cr_expect(text_contains(locks, "\n             2 ") && text_contains(locks, "(a.lua:4)\n") &&
                  text_contains(locks, "main chunk (a.lua:6)\n"),
              "%s", locks);
    cr_expect(text_contains(out, "100% {x, y}\n"), "%s", out);
}

Test(profile_command, counts_only_the_edited_function_as_stale) {
    save_exact("p.json", "function f(a) return a + 1 end function g(a) return a + 2 end f(1) g(1)");
    scratch_write("a.lua", "\n\nfunction f(a) return a + 1 end function g(a) return a - 2 end\n"
                           "f(1) g(1)");
    RunResult result = RUN_TVM("profile", "show", "p.json");
    cr_expect(text_contains(result.out, "3: 1 stale, 0 without"), "%s", result.out);
    cr_expect(text_contains(strstr(result.out, "stale function"), " g (a.lua:1)"));
    remove(scratch_path("a.lua"));
    cr_expect_eq(figure(RUN_TVM("profile", "show", "--json", "p.json"), "unchecked"), 3);
}

Test(profile_command, follows_the_definitions_of_entropy_and_overlap) {
    static const char code[] = "local function f(n) if n > 0 then f(n - 1) end end\n"
                               "f(#arg[1])";
    save_exact("a", code);   /* true once, false once */
    save_exact("abc", code); /* true three times, false once */
    cr_expect_float_eq(figure(RUN_TVM("profile", "show", "--json", "a"), "entropy"), 1, 1e-9);
    cr_expect_float_eq(figure(RUN_TVM("profile", "overlap", "--json", "a", "abc"), "overlap"), 0.75,
                       1e-9);
    cr_expect(text_contains(RUN_TVM("profile", "overlap", "a", "abc").out, "75.00%  f (a.lua:1)"));
}

Test(profile_command, merges_runs_weighted_by_their_ratios) {
    save("exact", "--profile=dynamic", "50", "30", 1);
    save("sparse", "--ratio=16", "50", "30", 1);
    RunResult result = RUN_TVM("profile", "merge", "-o", "sum", "exact", "sparse");
    cr_expect_not(text_contains(result.err, "warning"), "%s", result.err);
    double events = figure(RUN_TVM("profile", "show", "--json", "exact"), "events");
    cr_expect_float_eq(figure(RUN_TVM("profile", "show", "--json", "sum"), "events") / events, 2,
                       0.05);
}

Test(profile_command, gains_overlap_as_sparse_runs_are_merged) {
    save("exact", "--profile=dynamic", "50", "30", 1);
    save("first", "--ratio=1024", "50", "30", 1);
    RUN_TVM("profile", "merge", "-o", "sum", "first");
    for (int seed = 2; seed <= 16; seed++) {
        save("next", "--ratio=1024", "50", "30", seed);
        cr_assert_eq(RUN_TVM("profile", "merge", "-o", "sum", "sum", "next").status, 0);
    }
    double one = figure(RUN_TVM("profile", "overlap", "--json", "exact", "first"), "overlap");
    double all = figure(RUN_TVM("profile", "overlap", "--json", "exact", "sum"), "overlap");
    cr_expect(all > one && all > 0.93, "%f, then %f", one, all);
}

Test(profile_command, separates_three_kinds_of_input) {
    static const char *const runs[][3] = {{"d1", "90", "5"}, {"l1", "5", "90"}, {"m1", "45", "45"},
                                          {"d2", "89", "6"}, {"l2", "6", "89"}, {"m2", "46", "44"}};
    for (int i = 0; i < 6; i++)
        save(runs[i][0], "--ratio=8", runs[i][1], runs[i][2], i + 1);
    expect_member(RUN_TVM("profile", "classify", "--json", "d1", "l1", "m1", "d2", "l2", "m2"),
                  "groups", "[[\"d1\",\"d2\"],[\"l1\",\"l2\"],[\"m1\",\"m2\"]]");
    /* Digits and letters mirror each other, so they have the same entropy. */
    expect_member(RUN_TVM("profile", "classify", "--json", "d1", "l1", "m1"), "groups_by_entropy",
                  "[[\"d1\",\"l1\"],[\"m1\"]]");
    expect_member(RUN_TVM("profile", "classify", "--json", "d1", "d2"), "groups",
                  "[[\"d1\",\"d2\"]]");
    RunResult result = RUN_TVM("profile", "merge", "-o", "sum", "d1", "d2", "l1");
    cr_expect(text_contains(result.err, "2 different groups, for example d1 and l1"), "%s",
              result.err);
    cr_expect(result.status == 0 && scratch_read("sum"));
}

Test(profile_command, groups_more_runs_than_it_keeps) {
    enum { RUNS = 100 };
    save("digits", "--profile=dynamic", "90", "5", 1);
    save("letters", "--profile=dynamic", "5", "90", 1);
    const char *arguments[RUNS + 6] = {"profile", "merge", "--json", "-o", "sum"};
    for (int i = 0; i < RUNS; i++)
        arguments[5 + i] = i == 70 || i == RUNS - 1 ? "letters" : "digits";
    RunResult result = run_tvm((RunRequest){.arguments = arguments});
    cr_expect_eq(figure(result, "group_count"), 2);
    cr_expect_eq(figure(result, "runs"), RUNS);
}

Test(profile_command, keeps_the_output_if_an_input_is_bad) {
    save("good", "--ratio=64", "50", "30", 1);
    scratch_write("bad", "{\"type\":\"tvm profile\",\"form");
    scratch_write("sum", "older");
    RunResult result = RUN_TVM("profile", "merge", "-o", "sum", "good", "bad");
    cr_expect_eq(result.status, 1);
    cr_expect_str_eq(result.err,
                     "tvm: bad: the profile is truncated: it breaks off after 27 bytes\n");
    cr_expect_str_eq(scratch_read("sum"), "older");
    cr_expect_eq(RUN_TVM("profile", "classify", "good", "bad").status, 1);
}

Test(profile_command, refuses_wrong_usage) {
    cr_expect_eq(RUN_TVM("profile").status, 2);
    cr_expect_eq(RUN_TVM("profile", "overlap", "a").status, 2);
    cr_expect_eq(RUN_TVM("profile", "merge", "a").status, 2);
    cr_expect_eq(RUN_TVM("profile", "show", "--top=0", "a").status, 2);
    cr_expect_eq(RUN_TVM("profile", "show", "--help").status, 0);
}
