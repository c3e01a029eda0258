/* The data in the pages of --log and `tvm compare`. No browser is needed to read it. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

static const char script[] = "\xEF\xBB\xBF#!/usr/bin/env lua\r\n"
                             "for i = 1, 10 do -- </script><img src=x>\r\n"
                             "    if i > 7 then x = i end\r\n"
                             "end\r\n";

static json_t *read_page(const char *name) {
    static const char start[] = "id=\"data\">";
    const char *page = scratch_read(name);
    cr_assert(page && strstr(page, start));
    cr_expect_not(text_contains(page, "<img") || text_contains(page, "{{"));
    const char *text = strstr(page, start) + strlen(start);
    json_t *data = json_loadb(text, strcspn(text, "<"), 0, NULL);
    cr_assert_not_null(data);
    return data;
}

/* NULL if the page shows no source. */
static const char *second_line(json_t *data) {
    json_t *file = json_array_get(json_object_get(data, "files"), 0);
    return json_string_value(json_array_get(json_object_get(file, "lines"), 1));
}

Test(log_page, holds_the_sites_and_the_source_as_text) {
    scratch_write("<img>.lua", script);
    RunResult result = RUN_TVM("--profile=none", "--log=log.html", "<img>.lua");
    cr_expect(result.status == 0 && text_contains(result.err, "miss rate"), "%s", result.err);
    json_t *data = read_page("log.html");
    cr_expect_str_eq(second_line(data), "for i = 1, 10 do -- </script><img src=x>");
    cr_expect_eq(json_array_size(json_object_get(data, "sites")), 4);
    json_decref(data);
}

Test(log_page, of_a_comparison_shows_only_the_source_that_was_logged) {
    scratch_write("s.lua", script);
    RUN_TVM("--profile=static", "--log=a.csv", "s.lua");
    RUN_TVM("--profile=none", "--log=b.csv", "-e", "load('x = 1 < 2')()", "s.lua");
    cr_assert_eq(RUN_TVM("compare", "--html=page.html", "a.csv", "b.csv").status, 0);
    json_t *data = read_page("page.html");
    cr_expect_eq(json_array_size(json_object_get(data, "logs")), 2);
    cr_expect_not_null(second_line(data));
    json_decref(data);

    scratch_write("s.lua", "-- something\n-- else\n");
    cr_assert_eq(RUN_TVM("compare", "--html=page.html", "b.csv").status, 0);
    cr_expect_not(text_contains(scratch_read("page.html"), "-- else"));
}

Test(log_page, is_never_written_over_a_log) {
    scratch_write("a.csv", "precious");
    RunResult result = RUN_TVM("compare", "--html", "a.csv", "b.csv");
    cr_expect(result.status == 2 && text_contains(result.err, "ends in .html"), "%s", result.err);
    cr_expect_str_eq(scratch_read("a.csv"), "precious");
}
