/* --use-profile, as a user meets it. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>

/* Its second phase has other types, shapes and callees than its first. */
#define PHASES                                                                                     \
    "local Circle = {} Circle.__index = Circle\n"                                                  \
    "function Circle:area() return self.r * self.r * 3 end\n"                                      \
    "local Square = {}\n"                                                                          \
    "function Square:area() return self.side * self.side end\n"                                    \
    "local function measure(shape, sizes, i)\n"                                                    \
    "  if i % 3 == 0 or i > 200 then return math.floor(shape:area()) + #sizes end\n"               \
    "  for _, size in ipairs(sizes) do i = i + size end\n"                                         \
    "  return sizes[i % 4] or #(i .. 'x')\n"                                                       \
    "end\n"                                                                                        \
    "local sum, late = 0, tonumber(...)\n"                                                         \
    "for i = 1, 400 do\n"                                                                          \
    "  local shape = i < late and setmetatable({r = i}, Circle)\n"                                 \
    "    or setmetatable({side = i / 2}, {__index = Square})\n"                                    \
    "  sum = sum + measure(shape, {1, 2}, i)\n"                                                    \
    "end\n"                                                                                        \
    "print(sum)\n"

static const char *save(const char *late) {
    scratch_write("a.lua", PHASES);
    RunResult result = RUN_TVM("--max-tier=1", "--save-profile=p.json", "a.lua", late);
    cr_assert_eq(result.status, 0, "%s", result.err);
    return result.out;
}

static RunResult use(const char *mode, const char *script, const char *late) {
    return RUN_TVM(mode, "--use-profile=p.json", "--compile-after=20", "--no-osr",
                   "--stats=stats.json", script, late);
}

static double statistic(const char *key) {
    return scratch_json_number("stats.json", key);
}

Test(use_profile, compiles_without_counting_or_deoptimizing) {
    const char *expected = save("300");
    RUN_TVM("--compile-after=20", "--no-osr", "--stats=stats.json", "a.lua", "300");
    cr_expect_gt(statistic("deopts"), 0);
    cr_expect_str_eq(use("--profile=dynamic", "a.lua", "300").out, expected);
    cr_expect_gt(statistic("compiled"), 0);
    cr_expect_eq(statistic("samples"), 0);
    cr_expect_eq(statistic("deopts"), 0);
}

Test(use_profile, restores_the_shapes_that_code_guards_on) {
    save("1000");
    RunResult saved = RUN_TVM("--use-profile=p.json", "--profile=none", "--compile-after=250",
                              "--no-osr", "--stats=stats.json", "--trace=deopt", "a.lua", "300");
    cr_expect_gt(statistic("inlined"), 0);
    cr_expect(text_contains(saved.err, "another shape or class"), "%s", saved.err);
}

Test(use_profile, survives_a_move_and_an_edit_elsewhere) {
    save("300");
    mkdir(scratch_path("moved"), S_IRWXU);
    char source[] = "-- a new line\n" PHASES;
    *(strstr(source, "* 3") + 2) = '4';
    scratch_write("moved/a.lua", source);
    remove(scratch_path("a.lua"));
    cr_expect_eq(use("--profile=random", "moved/a.lua", "300").status, 0);
    cr_expect_eq(statistic("saved_functions"), 3);
    cr_expect_eq(statistic("stale_functions"), 1);
}

Test(use_profile, warns_of_another_program_and_refuses_another_file) {
    save("300");
    RunResult result = RUN_TVM("--use-profile=p.json", "-e", "print(1)");
    cr_expect(result.status == 0 && text_contains(result.err, "describes none of the functions"));
    scratch_write("p.json", "a,b\n1,2\n");
    result = RUN_TVM("--use-profile=p.json", "-e", "print(1)");
    cr_expect(result.status == 1 && !result.out[0]);
    cr_expect(text_contains(result.err, "p.json: not a tvm profile"));
}

Test(use_profile, keeps_the_used_counts_in_a_profile_saved_over_it) {
    save("300");
    RUN_TVM("--use-profile=p.json", "--save-profile=p.json", "a.lua", "300");
    cr_expect_eq(scratch_json_number("p.json", "runs"), 2);
    cr_expect(text_contains(scratch_read("p.json"), "Square:area"));
}

static void collect_sites(const json_t *profile, json_t *all) {
    const json_t *functions = json_object_get(profile, "functions");
    for (size_t i = 0; i < json_array_size(functions); i++)
        json_array_extend(all, json_object_get(json_array_get(functions, i), "sites"));
}

/* Each site gets the counts of another of its kind, and each branch loses a side. */
static void scramble(unsigned seed) {
    json_t *profile = json_load_file(scratch_path("p.json"), 0, NULL);
    json_t *sites = json_array();
    collect_sites(profile, sites);
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i);
        const json_t *other = NULL;
        while (!json_equal(json_object_get(site, "kind"), json_object_get(other, "kind")))
            other = json_array_get(sites, (size_t)rand_r(&seed) % json_array_size(sites));
        if (json_object_get(site, "cases"))
            json_object_set(site, "cases", json_object_get(other, "cases"));
        else
            json_object_set_new(site, rand_r(&seed) % 2 ? "true" : "false", json_integer(0));
    }
    json_dump_file(profile, scratch_path("p.json"), 0);
    json_decref(sites);
    json_decref(profile);
}

Test(use_profile, never_changes_a_result_or_keeps_deoptimizing) {
    for (unsigned seed = 1; seed <= 4; seed++) {
        const char *expected = save("300");
        scramble(seed);
        RunResult result = use(seed % 2 ? "--profile=random" : "--profile=none", "a.lua", "300");
        cr_expect_str_eq(result.out, expected, "seed %u: %s", seed, result.err);
        cr_expect_gt(statistic("deopts"), 0);
        cr_expect_leq(statistic("deopts"), 12, "seed %u", seed);
    }
}
