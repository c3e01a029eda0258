/* Profiles made from what tier 1 counted while a script really ran. */
#include "jit/jit.h"
#include "tests/support/prototypes.h"
#include "vm/library/library.h"
#include "vm/runtime/call.h"

#include <criterion/criterion.h>

static const KindSet INTEGER = KINDS(KIND_SMALL_INTEGER);
static const KindSet REAL = KINDS(KIND_FLOAT);

/* Runs `source` in tier 1, and returns the profile of its first function. */
static Profile *profile_run(const char *source, Counting counting, uint32_t ratio, uint64_t seed) {
    Vm *vm = vm_new();
    library_open(vm, true);
    jit_attach(vm, &(JitOptions){.counting = counting,
                                 .profile = profile_from_counters,
                                 .max_tier = 1,
                                 .worker_path = "unused"});
    vm_set_sampling(vm, ratio, seed);
    Value chunk = library_load_text(vm, source, strlen(source), "=test", "t");
    cr_assert_neq(chunk, VALUE_NIL);
    Prototype *function = value_as_closure(chunk)->routine->prototype->children[0];
    prototype_retain(function);
    vm_call(vm, chunk, NULL, 0);
    Profile *profile = profile_from_counters(function);
    jit_detach(vm);
    vm_free(vm);
    return profile;
}

static void discard(Profile *profile) {
    Prototype *prototype = profile->prototype;
    profile_free(profile);
    prototype_release(prototype);
}

static const SiteProfile *site_at(const Profile *profile, Opcode opcode) {
    return profile_site(profile, find_instruction(profile->prototype, opcode, 0));
}

static const char quarter[] = "local function f(i, x) if i % 4 == 0 then return x * x end end "
                              "for i = 1, 400000 do f(i, i % 16 == 4 and 2 or 0.5) end";

Test(counters, say_nothing_of_a_function_that_was_never_counted) {
    Profile *profile = profile_from_counters(function_with_body("if a then return b + c end"));
    cr_expect_eq(site_at(profile, OP_ADD)->evidence, EVIDENCE_NONE);
    cr_expect_eq(site_at(profile, OP_JUMP_IF_FALSE)->jump_probability, 0.5);
    cr_expect_eq(profile->frequencies[0], 1);
    profile_free(profile);
}

Test(counters, are_exact_in_dynamic_mode) {
    Profile *profile = profile_run(quarter, COUNTING_EXACT, 1, 1);
    const SiteProfile *branch = site_at(profile, OP_JUMP_IF_FALSE);
    cr_expect_eq(branch->evidence, EVIDENCE_OBSERVED);
    cr_expect_eq(branch->executions, 400000);
    cr_expect_eq(branch->jump_probability, 0.75);

    /* Integers were seen first, and floats more often. */
    const SiteProfile *product = site_at(profile, OP_MUL);
    cr_assert_eq(product->case_count, 2);
    cr_expect_eq(product->cases[0].key, observe_types(REAL, REAL));
    cr_expect_eq(product->cases[0].share, 0.75);
    cr_expect_eq(product->cases[1].key, observe_types(INTEGER, INTEGER));
    cr_expect_eq(product->others, 0);
    cr_expect_eq(profile->frequencies[find_instruction(profile->prototype, OP_MUL, 0)], 0.25);
    discard(profile);
}

Test(counters, tell_a_site_that_never_ran_from_one_without_evidence) {
    Profile *profile =
        profile_run("local function f(a) if a then return a + 1 end end f()", COUNTING_EXACT, 1, 1);
    cr_expect_eq(site_at(profile, OP_JUMP_IF_FALSE)->jump_probability, 1);
    cr_expect_eq(site_at(profile, OP_ADD)->evidence, EVIDENCE_OBSERVED);
    cr_expect_eq(site_at(profile, OP_ADD)->executions, 0);
    discard(profile);
}

Test(counters, admit_what_found_no_room) {
    Profile *profile = profile_run("local function f(g) g() end "
                                   "for i = 1, 10 do f(load('return ' .. i)) end",
                                   COUNTING_EXACT, 1, 1);
    const SiteProfile *call = site_at(profile, OP_CALL);
    cr_expect_eq(call->executions, 10);
    cr_expect_eq(call->case_count, FEEDBACK_WAYS);
    cr_expect_neq(call->others, 0);
    discard(profile);
}

Test(counters, come_close_when_decimated) {
    Profile *profile = profile_run(quarter, COUNTING_DECIMATED, 64, 1);
    const SiteProfile *branch = site_at(profile, OP_JUMP_IF_FALSE);
    cr_expect_float_eq(branch->executions, 400000, 40000);
    cr_expect_float_eq(branch->jump_probability, 0.75, 0.03);
    discard(profile);
}

Test(counters, keep_a_single_sighting_at_ratio_1024) {
    static const char source[] =
        "local function f(rare, x, g) g(x * x) if rare then return end end "
        "local function usual() end local function unusual() return 1 end "
        "for i = 1, 20000 do if i == 12345 then f(true, 0.5, unusual) else f(false, 2, usual) end "
        "end";
    for (uint64_t seed = 1; seed <= 5; seed++) {
        Profile *profile = profile_run(source, COUNTING_DECIMATED, 1024, seed);
        cr_expect_lt(site_at(profile, OP_JUMP_IF_FALSE)->jump_probability, 1);
        cr_expect_gt(site_at(profile, OP_JUMP_IF_FALSE)->jump_probability, 0.99);
        cr_assert_eq(site_at(profile, OP_MUL)->case_count, 2);
        cr_expect_eq(site_at(profile, OP_MUL)->cases[1].key, observe_types(REAL, REAL));
        cr_expect_eq(site_at(profile, OP_CALL)->case_count, 2);
        discard(profile);
    }
}

static bool same_counts(const Profile *a, const Profile *b) {
    return memcmp(a->prototype->feedback, b->prototype->feedback,
                  a->prototype->site_count * sizeof(Feedback)) == 0;
}

Test(counters, follow_from_the_seed) {
    Profile *first = profile_run(quarter, COUNTING_DECIMATED, 64, 7);
    Profile *again = profile_run(quarter, COUNTING_DECIMATED, 64, 7);
    Profile *other = profile_run(quarter, COUNTING_DECIMATED, 64, 8);
    cr_expect(same_counts(first, again));
    cr_expect_not(same_counts(first, other));
    discard(first);
    discard(again);
    discard(other);
}
