/* `tvm compare` on small logs whose figures can be checked by hand. */
#include "tests/support/run.h"
#include "vm/base.h"

#include <criterion/criterion.h>
#include <jansson.h>

#define HEADER                                                                                     \
    "file,line,column,function,site,kind,outcome,executions,model,guard,predicted,actual,impact,"  \
    "excess_misses,compiled,later_executions,later_actual,mode,run\r\n"

static const char guessed[] =
    HEADER "a.lua,2,8,f,s1:4,if,true,2000,,,0.75,0.25,1000,1000,1,1000,0.2,static,input=1\r\n"
           "a.lua,5,3,g,s2:9,loop,continue,100,,,0.9,0.9,0,0,0,0,,static,input=1\r\n";
static const char counted[] =
    HEADER "a.lua,2,8,f,s1:4,if,true,2000,,,0.3,0.25,100,0,1,500,0.2,dynamic,input=1\r\n"
           "a.lua,5,3,g,s2:9,loop,continue,100,,,0.9,0.9,0,0,0,0,,dynamic,input=1\r\n";

static RunResult compare_with_guessed(const char *log) {
    scratch_write("a.csv", guessed);
    scratch_write("b.csv", log);
    return RUN_TVM("compare", "a.csv", "b.csv");
}

Test(compare, scores_each_log_and_shows_where_they_differ) {
    RunResult result = compare_with_guessed(counted);
    cr_expect_eq(result.status, 0);
    cr_expect(text_contains(result.out, "1000     80.00%   20.00%          55.00%   45.00%"), "%s",
              result.out);
    cr_expect(text_contains(result.out, "500     20.00%   20.00%          10.00%   90.00%"));
    cr_expect(text_contains(result.out, "0.250   0.750   0.300  if     a.lua:2:8 in f"));
    cr_expect_not(text_contains(result.out, "a.lua:5"));
    cr_expect_not(text_contains(result.out, "inputs differed"));
}

Test(compare, gives_the_same_figures_as_json) {
    compare_with_guessed(counted);
    json_t *json = json_loads(RUN_TVM("compare", "a.csv", "b.csv", "--json").out, 0, NULL);
    int inputs_differ = 1;
    int shared_sites = 0;
    double miss_rates[2] = {0};
    const char *site = NULL;
    cr_assert_eq(json_unpack(json, "{sb si s[{s{sf}} {s{sf}}] s[{ss}!]}", "inputs_differ",
                             &inputs_differ, "shared_sites", &shared_sites, "logs", "compiled",
                             "miss_rate", &miss_rates[0], "compiled", "miss_rate", &miss_rates[1],
                             "differences", "site", &site),
                 0);
    cr_expect_not(inputs_differ);
    cr_expect_eq(shared_sites, 2);
    cr_expect(miss_rates[0] == 0.8 && miss_rates[1] == 0.2);
    cr_expect_str_eq(site, "s1:4");
    json_decref(json);
}

Test(compare, reads_a_log_that_a_spreadsheet_saved_again) {
    const char *expected = compare_with_guessed(counted).out;
    static const char *const variants[] = {
        "\xEF\xBB\xBF"
        "run;mode;site;kind;file;line;column;function;executions;predicted;actual;compiled;"
        "later_executions;later_actual;my notes\r\n"
        "input=1;dynamic;s2:9;loop;a.lua;5;3;g;100;0,9;0,9;0;0;;\"fine; really\"\r\n"
        "input=1;dynamic;s1:4;if;a.lua;2;8;f;2000;0,3;2,50E-01;1;500;0,2;\r\n"
        ";;;;;;;;;;;;;;\r\n",
        "My run\n\n"
        "File\tLine\tColumn\tFunction\tSite\tKind\tExecutions\tPredicted\tActual\tCompiled\t"
        "Later_executions\tLater_actual\tMode\tRun\n"
        "a.lua\t2\t8\tf\ts1:4\tif\t2000.0\t30%\t25%\t1\t500\t20%\tdynamic\tinput=1\n"
        "a.lua\t5\t3\tg\ts2:9\tloop\t100\t90%\t90%\t0\t0\t\tdynamic\tinput=1",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        RunResult result = compare_with_guessed(variants[i]);
        cr_expect_str_eq(result.out, expected, "%s%s", result.out, result.err);
    }
}

Test(compare, names_what_is_wrong_with_a_file) {
    static const char *const cases[][2] = {
        {"", "b.csv: not a prediction log: the file is empty"},
        {"print('hello')\n", "b.csv: not a prediction log"},
        {"file,line,column,function,site,kind,executions,actual,compiled\n",
         "the column 'predicted' is missing"},
        {HEADER "a.lua,2,8,f,s1:4,if,true,20", "row 2 has 8 fields, but the header has 19"},
        {HEADER "a,2,8,f,s1:4,if,true,9,,,1.5,1,0,0,0,0,,none,", "row 2: 'predicted' is '1.5'"},
        {HEADER "a,2,8,f,s1:4,if,true,2.000,,,1,1,0,0,0,0,,none,", "'executions' is '2.000'"},
        {HEADER "a,2,8,f,s1:4,if,true,9,,,1,1,0,0,0,0,,none,\n"
                "a,2,8,f,s1:4,if,true,9,,,1,1,0,0,0,0,,none,",
         "site s1:4 has two rows"},
        {HEADER "a,2,8,f,s1:4,if,true,9,,,1,1,0,0,0,0,,none,\n"
                "a,3,8,f,s1:5,if,true,9,,,1,1,0,0,0,0,,static,",
         "a log holds one run"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RunResult result = compare_with_guessed(cases[i][0]);
        cr_expect_eq(result.status, 1);
        cr_expect(text_contains(result.err, cases[i][1]), "got %s", result.err);
    }
}

Test(compare, takes_no_rounded_share_for_another_input) {
    scratch_write("a.csv",
                  HEADER "a,2,8,f,s1:4,if,true,9000000000,,,1,0.3333333333333,0,0,0,0,,none,");
    scratch_write("b.csv", HEADER "a,2,8,f,s1:4,if,true,9000000000,,,1,0.333333333,0,0,0,0,,none,");
    RunResult result = RUN_TVM("compare", "a.csv", "b.csv");
    cr_expect(result.status == 0 && !text_contains(result.out, "differed"), "%s", result.out);
}

Test(compare, scores_types_and_guards_from_a_log_saved_again) {
    scratch_write(
        "a.csv", "kind;site;file;line;column;function;outcome;expected;executions;unexpected;model;"
                 "guard;predicted;actual;compiled;later_executions;later_actual;later_unexpected;"
                 "mode;run\r\n"
                 "type;s1:2;a;1;1;f;float;integer;1000;700;;;0,25;0,6;0;0;;0;static;\r\n"
                 "loop;s1:4;a;2;1;f;continue;;100;;0,2;loop;0,8;0,9;0;0;;;static;\r\n");
    json_t *json = json_loads(RUN_TVM("compare", "--json", "a.csv").out, 0, NULL);
    double right = 0;
    double perfect = 0;
    double saved = 0;
    cr_assert_eq(json_unpack(json, "{s[{s{s{sf sf}} s[{sf}]}]}", "logs", "uncompiled", "types",
                             "right", &right, "perfect", &perfect, "guards", "misses_saved",
                             &saved),
                 0);
    cr_expect(right == 0.3 && perfect == 0.6 && saved == 80);
    json_decref(json);
}

Test(compare, says_when_logs_have_nothing_in_common) {
    RunResult result = compare_with_guessed(HEADER);
    cr_expect_eq(result.status, 0);
    cr_expect(text_contains(result.out, "no site in common"));
}

static void log_run(const char *log_option, const char *argument, const char *input) {
    scratch_write("s.lua", "for _ = 1, io.read('n') do end");
    RunResult result =
        run_tvm((RunRequest){.arguments = RUN_LIST(log_option, "s.lua", argument), .input = input});
    cr_assert_eq(result.status, 0, "%s", result.err);
}

Test(compare, says_when_the_inputs_differed) {
    log_run("--log=first.csv", "x", "10");
    log_run("--log=same.csv", "x", "10");
    log_run("--log=arguments.csv", "y", "10");
    log_run("--log=stdin.csv", "x", "20");
    const char *out = RUN_TVM("compare", "first.csv", "same.csv", "arguments.csv", "stdin.csv").out;
    cr_expect_not(text_contains(out, "differed: [2]"));
    cr_expect(text_contains(out, "The inputs differed: [3] had other arguments"), "%s", out);
    cr_expect(text_contains(out, "The inputs differed: [4] took other paths"), "%s", out);
}
