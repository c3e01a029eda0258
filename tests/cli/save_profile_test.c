/* --save-profile, as a user meets it. */
#include "profiler/profile_file.h"
#include "tests/support/run.h"

#include <criterion/criterion.h>

static ProfileFile read_profile(const char *name) {
    ProfileFile file = {0};
    char error[PROFILE_ERROR_SIZE];
    cr_assert(profile_file_read(&file, scratch_path(name), error), "%s", error);
    return file;
}

Test(save_profile, gives_counts_that_fit_the_source_compiled_again) {
    static const char source[] = "\nlocal function f(i) if i % 4 ~= 0 then return 1 end end\n"
                                 "for i = 1, 100 do f(i) end os.exit(3)";
    scratch_write("a.lua", source);
    RunResult result =
        RUN_TVM("--profile=dynamic", "--max-tier=1", "--save-profile=p.json", "a.lua");
    cr_assert_eq(result.status, 3);
    ProfileFile file = read_profile("p.json");
    cr_expect(file.whole_run && file.ratio == 1);

    char *error = NULL;
    Prototype *main = prototype_compile(source, strlen(source), "@elsewhere/a.lua", &error);
    const StoredFunction *function = profile_file_find(&file, main->children[0]->identity);
    cr_assert_not_null(function);
    cr_expect_str_eq(function->name, "f");
    cr_expect_eq(function->line, 2);
    cr_expect_str_eq(function->path, scratch_path("a.lua"));
    cr_expect_eq(function->sites.items[2].sides[true], 75);
    Feedback *feedback = stored_function_feedback(function, main->children[0]);
    cr_assert_not_null(feedback);
    cr_expect_eq(feedback[2].ways[BRANCH_FELL].count, 75);
    free(feedback);
    prototype_release(main);
    profile_file_free(&file);
}

Test(save_profile, keeps_run_time_data_out) {
    scratch_write("a.lua",
                  "local secret = io.read()\n"
                  "local function use(t) return t.size end\n"
                  "local Class = {[secret] = print} Class.__index = Class\n"
                  "for _ = 1, 9 do\n"
                  "  use{size = 1} use{size = 1, [secret] = 2} use(setmetatable({}, Class))\n"
                  "end\n"
                  "load('local function ' .. secret .. '(t) return t.' .. secret .. ' end '\n"
                  "     .. secret .. '{' .. secret .. ' = 1}', '@' .. secret)()\n");
    RunResult result = run_tvm(
        (RunRequest){RUN_LIST("--max-tier=1", "--save-profile=p.json", "a.lua"), .input = "zebra"});
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect_not(text_contains(scratch_read("p.json"), "zebra"));
    cr_expect(text_contains(scratch_read("p.json"), "\"keys\":[\"size\"]"));
    cr_expect(text_contains(scratch_read("p.json"), "\"shape\":null"));
}

Test(save_profile, is_refused_before_the_script_starts) {
    scratch_write("a.lua", "print 'ran'");
    RunResult result = RUN_TVM("--save-profile=missing/p.json", "a.lua");
    cr_expect(result.status == 1 && !result.out[0]);
    cr_expect_eq(RUN_TVM("--profile=static", "--save-profile=p.json", "a.lua").status, 2);
    cr_expect_eq(RUN_TVM("--save-profile", "a.lua").status, 2);
    cr_expect_str_eq(scratch_read("a.lua"), "print 'ran'");
}
