/* Runs each command of docs/tuning.md, and looks for the lines that the guide shows under it.
 * Figures may differ, but for those of a place in the source. */
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ARGUMENT_LIMIT = 10 };

static const char INDENT[] = "    ";
static const char PROMPT[] = "    $ tvm ";

static char *without_figures(const char *text) {
    char *result = calloc(strlen(text) + 1, 1);
    bool is_place = false;
    for (char *end = result; *text; text++) {
        is_place = *text == ':' || (is_place && isdigit((unsigned char)*text));
        if (is_place || !strchr("0123456789.%- \n", *text))
            *end++ = *text;
    }
    return result;
}

static RunResult run_command(char *command) {
    const char *arguments[ARGUMENT_LIMIT + 1] = {0};
    for (int i = 0; i < ARGUMENT_LIMIT; i++)
        arguments[i] = strtok(i ? NULL : command, " \n");
    RunResult result = run_tvm((RunRequest){.arguments = arguments});
    cr_assert_eq(result.status, 0, "%s", result.err);
    return result;
}

Test(guide, shows_what_its_commands_print) {
    char *examples = realpath("examples", NULL);
    cr_assert_not_null(examples, "the tests run from the repository's root");
    cr_assert_eq(symlink(examples, scratch_path("examples")), 0);
    free(examples);
    FILE *guide = fopen("docs/tuning.md", "re");
    cr_assert_not_null(guide);

    RunResult result = {0};
    const char *previous_total = NULL;
    char *printed = NULL;
    int shown_count = 0;
    for (char line[400]; fgets(line, sizeof line, guide);) {
        if (strncmp(line, PROMPT, strlen(PROMPT)) == 0) {
            previous_total = result.out;
            result = run_command(line + strlen(PROMPT));
            free(printed);
            printed = without_figures(result.err);
        } else if (printed && strncmp(line, INDENT, strlen(INDENT)) == 0) {
            char *shown = without_figures(line);
            cr_expect(text_contains(printed, shown), "not printed:\n%sbut:\n%s", line, result.err);
            free(shown);
            shown_count++;
        } else {
            free(printed);
            printed = NULL;
        }
    }
    free(printed);
    fclose(guide);
    cr_expect_gt(shown_count, 10);
    /* The last command runs the fast script, and the one before it the slow. */
    cr_expect_str_eq(result.out, previous_total);
    cr_expect_not(text_contains(result.err, "warning"));
}
