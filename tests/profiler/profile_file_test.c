/* Reading, writing and merging stored profiles. */
#include "profiler/layouts.h"
#include "profiler/profile_file.h"
#include "tests/support/prototypes.h"
#include "vm/object/function.h"

#include <criterion/criterion.h>

#define HEAD "{'type':'tvm profile','format':1,'runs':1,'ratio':64,'whole_run':true,'samples':9,"
#define SITE(offset, kind) "{'offset':" #offset ",'line':3,'column':5,'kind':'" kind "',"
#define FUNCTION "{'identity':'00000000000001ab','name':'f','path':'/a/b.lua','line':2,'sites':["
#define WITH_SITES(sites) HEAD "'layouts':[],'functions':[" FUNCTION sites "]}]}"

/* Format 1 as it was first released. This text never changes: every release must read it. */
// clang-format off
static const char first_format[] = HEAD
    "'layouts':[{'of':'record','capacity':2,'keys':['x','y']},"
               "{'of':'index','keys':['new'],'ordinal':1},{'of':'dictionary'},"
               "{'of':'any metatable'},{'of':'metatable','keys':['__index']}],"
    "'functions':[" FUNCTION
    SITE(1, "branch") "'true':70,'false':30},"
    SITE(2, "types") "'cases':[{'left':['integer'],'right':['float'],'count':8}],"
        "'others':{'left':['nil','false','true','big integer','string'],"
                  "'right':['table','function','native','userdata','thread'],'count':2}},"
    SITE(3, "index") "'cases':[{'left':['table'],'right':['integer'],'facts':['item'],'count':5},"
        "{'left':['table'],'facts':['hole','hash','metamethod','metatable'],'count':1}]},"
    SITE(4, "receiver") "'cases':[{'shape':0,'class':1,'count':6},{'shape':2,'class':3,'count':5},"
        "{'shape':0,'class':4,'count':4},{'shape':null,'class':null,'count':3},"
        "{'value':'string','count':2}],'others':{'count':1}},"
    SITE(5, "call") "'cases':[{'function':'00000000000001ab','arguments':2,'count':4},"
        "{'builtin':'math.floor','left':['float'],'right':['float'],'arguments':1,'count':3},"
        "{'builtin':'native','arguments':0,'count':2},{'builtin':'__call','arguments':1,'count':1}]}"
    "]}]}\n";
// clang-format on

static char error[PROFILE_ERROR_SIZE];

static char *with_quotes(const char *text) {
    char *copy = memory_copy_text(text);
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return copy;
}

static bool parse(ProfileFile *file, const char *text) {
    char *json = with_quotes(text);
    bool succeeded = profile_file_parse(file, json, strlen(json), error);
    free(json);
    return succeeded;
}

static ProfileFile parsed(const char *text) {
    ProfileFile file = {0};
    cr_assert(parse(&file, text), "%s", error);
    return file;
}

static char *written(const ProfileFile *file) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    profile_file_write(file, out);
    fclose(out);
    return text;
}

static const StoredSite *sites_of(const ProfileFile *file) {
    return file->functions.items[0]->sites.items;
}

Test(profile_file, reads_the_first_format) {
    ProfileFile file = parsed(first_format);
    cr_expect(file.whole_run && file.ratio == 64 && file.runs == 1 && file.samples == 9);
    cr_expect_str_eq(profile_file_find(&file, 0x1AB)->path, "/a/b.lua");
    const StoredSite *sites = sites_of(&file);
    cr_expect_eq(sites[0].sides[true], 70);
    cr_expect_eq(sites[1].cases.items[0].key,
                 observe_types(KINDS(KIND_SMALL_INTEGER), KINDS(KIND_FLOAT)));
    cr_expect(sites[2].cases.items[0].key & INDEX_IN_ARRAY);
    cr_expect_eq(sites[3].cases.items[3].key, observe_receiver(UNNAMED_SHAPE, UNNAMED_CLASS));
    cr_expect_eq(sites[3].cases.items[4].key, observe_receiver(KIND_STRING + 1, 0));
    cr_expect_eq(sites[4].cases.items[0].key, observe_call(target_of_identity(0x1AB), 2));
    cr_expect_eq(observed_target(sites[4].cases.items[1].key), TARGET_NATIVE + BUILTIN_MATH_FLOOR);
    profile_file_free(&file);
}

Test(profile_file, writes_what_it_read) {
    ProfileFile file = parsed(first_format);
    char *text = written(&file);
    char *expected = with_quotes(first_format);
    cr_expect_str_eq(text, expected);
    free(text);
    free(expected);
    profile_file_free(&file);
}

Test(profile_file, passes_over_what_a_later_release_may_add) {
    // clang-format off
    ProfileFile file = parsed(HEAD "'host':1,'layouts':[{'of':'tuple'}],'functions':[" FUNCTION
        SITE(1, "range") "'low':0},"
        SITE(2, "types") "'cases':[{'left':['vector'],'right':['float'],'count':8}]},"
        SITE(3, "call") "'cases':[{'builtin':'math.fma','arguments':3,'count':4,'hot':true}]},"
        SITE(4, "receiver") "'cases':[{'shape':0,'count':4}]}]}]}");
    // clang-format on
    const StoredSite *sites = sites_of(&file);
    cr_assert_eq(file.functions.items[0]->sites.count, 3);
    cr_expect(sites[0].cases.count == 0 && sites[0].others.count == 8);
    cr_expect_eq(sites[1].cases.items[0].key, observe_call(TARGET_NATIVE, 3));
    cr_expect_eq(sites[2].cases.items[0].key, observe_receiver(UNNAMED_SHAPE, 0));
    profile_file_free(&file);
}

Test(profile_file, names_the_cause_of_each_refusal) {
    static const char *const cases[][2] = {
        {"", "the file is empty"},
        {"print(1)\n", "not a tvm profile: invalid JSON at line 1"},
        {"[1]", "not a tvm profile"},
        {"{'format':1,'compiled':3}", "not a tvm profile"},
        {"{'type':'tvm profile','format':2}", "format 2, which needs a newer tvm"},
        {"{'type':'tvm profile','format':'1'}", "\"format\" must be a number"},
        {HEAD "'layouts':[] 'functions':[]}\n", "damaged profile: invalid JSON"},
        {HEAD "'layouts':[]}", "\"functions\" must be a list"},
        {HEAD "'layouts':[],'functions':[{'identity':'1ab'}]}", "16 hexadecimal digits"},
        {HEAD "'layouts':[],'functions':[" FUNCTION "]}," FUNCTION "]}]}",
         "\"identity\" in function 2 must be unique"},
        {WITH_SITES(SITE(1, "branch") "'true':-1,'false':0}"), "\"true\" in function 1 must be"},
        {WITH_SITES(SITE(1, "receiver") "'cases':[{'shape':0,'count':1}]}"), "a position in"},
        {WITH_SITES(SITE(1, "types") "'cases':[{'count':1}]}"), "at least one type"},
        {WITH_SITES(SITE(1, "branch") "'true':1,'false':0}," SITE(1, "call") "'cases':[]}"),
         "greater than the one before"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ProfileFile file = {0};
        cr_expect_not(parse(&file, cases[i][0]), "%s", cases[i][0]);
        cr_expect(strstr(error, cases[i][1]), "%s: %s", cases[i][0], error);
        cr_expect_eq(file.functions.count, 0);
    }
}

Test(profile_file, calls_every_prefix_truncated) {
    char *text = with_quotes(first_format);
    for (size_t length = 1; length < strlen(text) - 1; length++) {
        ProfileFile file = {0};
        cr_assert_not(profile_file_parse(&file, text, length, error));
        cr_assert(strstr(error, "truncated"), "after %zu bytes: %s", length, error);
    }
    free(text);
}

Test(profile_file, refuses_an_endless_file) {
    ProfileFile file = {0};
    cr_expect_not(profile_file_read(&file, "/dev/zero", error));
    cr_expect_str_eq(error, "too large for a profile: the limit is 32 MB");
}

Test(profile_file, takes_a_byte_order_mark_and_crlf) {
    ProfileFile file = parsed("\xEF\xBB\xBF" HEAD "\r\n'layouts':[],\r\n'functions':[]}\r\n");
    cr_expect_eq(file.ratio, 64);
    profile_file_free(&file);
}

Test(profile_file, sums_merged_counts_up_to_the_limit) {
    ProfileFile first = parsed(first_format);
    ProfileFile second =
        parsed(WITH_SITES(SITE(1, "branch") "'true':9223372036854775807,'false':1}," SITE(
            2, "types") "'cases':[{'left':['string'],'right':['string'],'count':9}]}"));
    second.whole_run = false;
    second.ratio = 1024;
    ProfileFile sum = {0};
    profile_file_merge(&sum, &first);
    cr_expect(sum.whole_run);
    profile_file_merge(&sum, &second);
    cr_expect(!sum.whole_run && sum.ratio == 1024 && sum.runs == 2 && sum.samples == 18);
    cr_assert_eq(sum.functions.items[0]->sites.count, 5);
    cr_expect_eq(sites_of(&sum)[0].sides[true], COUNT_LIMIT);
    cr_expect_eq(sites_of(&sum)[0].sides[false], 31);
    cr_expect_eq(observed_left(sites_of(&sum)[1].cases.items[0].key), KINDS(KIND_STRING));
    profile_file_free(&first);
    profile_file_free(&second);
    profile_file_free(&sum);
}

Test(profile_file, gives_no_counters_for_other_code) {
    ProfileFile file = parsed(first_format);
    cr_expect_null(stored_function_feedback(file.functions.items[0],
                                            function_with_body("return a + b, a - b, a * b")));
    profile_file_free(&file);
}

static size_t draw(unsigned *seed, size_t bound) {
    return (size_t)rand_r(seed) % bound;
}

/* Swapping whole tokens keeps most mutants valid JSON, so that they reach the reader's own checks.
 */
static void mutate(char *text, unsigned *seed) {
    static const char *const values[] = {
        "-1", "0",    "4294967296", "9223372036854775807", "1.5",         "null", "[]", "true",
        "{}", "\"\"", "\"call\"",   "\"index\"",           "[\"table\"]", "[[]]",
    };
    size_t start = draw(seed, strlen(text));
    if (draw(seed, 8) == 0) {
        text[start] = (char)(1 + draw(seed, UINT8_MAX));
        return;
    }
    char *colon = strchr(text + start, ':');
    if (!colon || colon[1] == '[' || colon[1] == '{')
        return;
    const char *value = values[draw(seed, COUNT_OF(values))];
    const char *rest = colon + strcspn(colon, ",}");
    memmove(colon + 1 + strlen(value), rest, strlen(rest) + 1);
    for (size_t i = 0; value[i]; i++)
        colon[1 + i] = value[i];
}

Test(profile_file, reads_or_refuses_each_mutant_and_rereads_what_it_accepts) {
    enum { MUTANTS = 3000, ROOM_TO_GROW = 100 };
    unsigned seed = 1;
    int accepted = 0;
    char *original = with_quotes(first_format);
    for (int i = 0; i < MUTANTS; i++) {
        char text[sizeof first_format + ROOM_TO_GROW];
        memcpy(text, original, sizeof first_format);
        for (size_t changes = 1 + draw(&seed, 3); changes > 0; changes--)
            mutate(text, &seed);
        ProfileFile file = {0};
        ProfileFile again = {0};
        if (!profile_file_parse(&file, text, strlen(text), error)) {
            cr_assert(strstr(error, "profile"), "%s", error);
            continue;
        }
        accepted++;
        char *first = written(&file);
        cr_assert(profile_file_parse(&again, first, strlen(first), error), "%s: %s", first, error);
        char *second = written(&again);
        cr_assert_str_eq(first, second);
        free(first);
        free(second);
        profile_file_free(&file);
        profile_file_free(&again);
    }
    cr_expect_gt(accepted, MUTANTS / 10);
    free(original);
}
