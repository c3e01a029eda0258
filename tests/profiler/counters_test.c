/* Profiles made from what tier 1 counted while a script really ran. */
#include "jit/jit.h"
#include "tests/support/prototypes.h"
#include "tests/support/run.h"
#include "vm/library/library.h"
#include "vm/runtime/call.h"

#include <criterion/criterion.h>
#include <math.h>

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

Test(counters, lose_nothing_of_a_short_run) {
    static const char source[] = "local function f(i) if i % 4 == 0 then return i * i end end "
                                 "for i = 1, 16 do f(i) end";
    Profile *profile = profile_run(source, COUNTING_DECIMATED, 1024, 1);
    cr_expect_eq(site_at(profile, OP_JUMP_IF_FALSE)->executions, 16);
    cr_expect_eq(site_at(profile, OP_MUL)->executions, 4);
    discard(profile);
}

/* Periods that divide the ratio, equal it, and are a multiple of it. */
Test(counters, are_unbiased_on_periodic_loops) {
    enum { SEEDS = 20, EVENTS = 64 * 1024 };
    for (int period = 2; period <= 128; period *= 2) {
        char source[128];
        snprintf(source, sizeof source,
                 "(function() for i = 1, %d do if i %% %d == 0 then local _ = -i end end end)()",
                 EVENTS, period);
        double mean = 0;
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            Profile *profile = profile_run(source, COUNTING_DECIMATED, 64, seed);
            mean += site_at(profile, OP_NEGATE)->executions / SEEDS;
            discard(profile);
        }
        double expected = (double)EVENTS / period;
        cr_expect_float_eq(mean, expected, 4 * sqrt(expected * 64 / SEEDS), "period %d", period);
    }
}

/* Runs every kind of site, with the usual operands and then with one other at a time. */
static const char every_site[] =
    "local function f(x, y, t, k, g, ...)\n"
    "  local sum, text = x * y + -x // 1, x .. y\n"
    "  if x < y or y >= 3 or x == 7 or k == y then sum = #text + (k ~= t and 1 or 2) end\n"
    "  t[k], t.field = t[k] or 1, t.field or #t\n"
    "  for _ = x, y do sum = math.floor(y) + math.max(x, ...) end\n"
    "  for _ in (k == 1 and ipairs or pairs)(t) do sum = t:method() end\n"
    "  return g(sum, ...)\n"
    "end\n"
    "local function method() return 1 end\n"
    "local function object(meta) return setmetatable({1, 2, method = method}, meta) end\n"
    "local usual = {1, 2, object(), 1, method, 5}\n"
    "local unusual = {{0.5, 7, 1 << 60}, {2.5, 3, 0}, {object{}, object{__index = {}},\n"
    "  object{__len = method, __newindex = method}, {method = method, field = 1}},\n"
    "  {2, 3, 'key', 0.5, true}, {type, function() end, object{__call = method}}, {0.5}}\n"
    "for place, values in ipairs(unusual) do for _, value in ipairs(values) do\n"
    "  for _ = 1, 200 do f(table.unpack(usual)) end\n"
    "  local arguments = {table.unpack(usual)}\n"
    "  arguments[place] = value\n"
    "  if place > 2 then arguments[3] = place == 3 and value or object() end\n"
    "  f(table.unpack(arguments))\n"
    "end end\n"
    "f(1, 2, object(), 1, method, 5, 6)";

static const Feedback *counters_of(const Profile *profile, uint32_t site) {
    return &profile->prototype->feedback[site];
}

Test(counters, miss_no_case_at_any_ratio) {
    Profile *exact = profile_run(every_site, COUNTING_EXACT, 1, 1);
    for (uint32_t ratio = 1; ratio <= 1 << 20; ratio *= 32) {
        Profile *sparse = profile_run(every_site, COUNTING_DECIMATED, ratio, 1);
        for (uint32_t site = 0; site < exact->prototype->site_count; site++) {
            for (int way = 0; way < FEEDBACK_WAYS; way++) {
                uint64_t count = counters_of(exact, site)->ways[way].count;
                uint64_t estimate = counters_of(sparse, site)->ways[way].count;
                cr_assert_eq(counters_of(sparse, site)->ways[way].key,
                             counters_of(exact, site)->ways[way].key, "site %u", site);
                cr_assert(count <= 16 || ratio == 1 ? estimate == count : estimate >= 16,
                          "site %u at ratio %u", site, ratio);
            }
        }
        discard(sparse);
    }
    discard(exact);
}

Test(counters, keep_a_type_seen_once_in_ten_million) {
    static const char source[] =
        "(function() for i = 1, 10000000 do local _ = -(i == 7654321 and 0.5 or i) end end)()";
    for (uint32_t ratio = 64; ratio <= 1 << 20; ratio *= 128) {
        Profile *profile = profile_run(source, COUNTING_DECIMATED, ratio, 1);
        const SiteProfile *site = site_at(profile, OP_NEGATE);
        cr_assert_eq(site->case_count, 2);
        cr_expect_eq(site->cases[1].key, observe_types(REAL, REAL));
        cr_expect_lt(site->cases[1].share, 2e-7);
        discard(profile);
    }
}

Test(counters, tell_a_class_from_the_dead_one_whose_number_it_has) {
    Profile *profile = profile_run(
        "local function f(t) return t.x end "
        "local function use(key, times) local t = setmetatable({x = 1}, {__index = {[key] = 1}}) "
        "for _ = 1, times do f(t) end end "
        "use('a', 100) use('a', 0) collectgarbage() use('b', 1) use('c', 1)",
        COUNTING_DECIMATED, 1024, 1);
    cr_expect_eq(site_at(profile, OP_GET_FIELD)->case_count, 3);
    discard(profile);
}

/* Twenty rare callees take all the ways, and go on being called, before the frequent ones come. */
Test(counters, rank_latecomers_at_a_crowded_site) {
    static const char source[] =
        "local function f(g) g() end local function second() end local rare = {} "
        "for i = 1, 20 do rare[i] = load('return ' .. i) end "
        "for i = 1, 400 do f(rare[i % 20 + 1]) end "
        "for i = 1, 100000 do f(i % 10 < 6 and string.char or i % 10 < 9 and second "
        "or rare[i // 10 % 20 + 1]) end";
    for (uint32_t ratio = 1; ratio <= 64; ratio *= 64) {
        Profile *profile =
            profile_run(source, ratio == 1 ? COUNTING_EXACT : COUNTING_DECIMATED, ratio, 1);
        const SiteProfile *site = site_at(profile, OP_CALL);
        cr_expect_eq(observed_target(site->cases[0].key), TARGET_NATIVE + BUILTIN_STRING_CHAR);
        cr_expect_float_eq(site->cases[0].share, 0.6, 0.05);
        cr_expect_float_eq(site->cases[1].share, 0.3, 0.05);
        cr_expect_float_eq(site->executions, 100400, ratio == 1 ? 0 : 2000);
        discard(profile);
    }
}

Test(counters, saturate) {
    cr_expect_eq(count_add(COUNT_LIMIT - 1, 64), COUNT_LIMIT);
    cr_expect_eq(count_add(COUNT_LIMIT, COUNT_LIMIT), COUNT_LIMIT);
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

/* The float and its branch come once in a thousand calls. The first time is `first`. */
static double deopts_with_rare_float(const char *first) {
    scratch_write("rare.lua", "local first = tonumber(...)\n"
                              "local function f(x) if x % 1 > 0 then return -x end return x end\n"
                              "for i = 1, 5000 do f(i % 1000 == first and 0.5 or i) end");
    RUN_TVM("--ratio=1024", "--compile-after=500", "--no-osr", "--stats=stats.json", "rare.lua",
            first);
    cr_expect_gt(scratch_json_number("stats.json", "compiled"), 0);
    return scratch_json_number("stats.json", "deopts");
}

Test(counters, give_the_compiler_what_was_seen_once_before_or_after_a_deoptimization) {
    cr_expect_eq(deopts_with_rare_float("400"), 0);
    cr_expect_eq(deopts_with_rare_float("600"), 1);
}
