/* `tvm compare`: reads the logs and prints their comparison, as tables or as JSON. */
#include "cli/compare.h"

#include "cli/comparison_json.h"
#include "cli/json.h"
#include "cli/log_page.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/page.h"
#include "profiler/comparison.h"
#include "profiler/summary.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* As many sites as a reader takes in at a glance; the logs have the rest. */
enum { DIFFERENCES_SHOWN = 10 };

static const char help[] =
    "usage: tvm compare [--json] [--html=FILE.html] A.csv B.csv ...\n"
    "\n"
    "Puts logs written by --log side by side, on the sites that all of them have: how accurate\n"
    "each was, where their predictions differ most, and whether the runs had the same input.\n"
    "Compiled sites are scored on what ran after they were compiled.\n"
    "\n"
    "  --json            print the figures as JSON\n"
    "  --html=FILE.html  also write a page with a plot, all the sites and the source\n"
    "  --help\n";

typedef struct Report {
    Comparison comparison;
    const char *const *paths;
} Report;

static uint32_t count_differences(const Comparison *comparison) {
    uint32_t count = 0;
    while (count < DIFFERENCES_SHOWN && count < comparison->sites.count &&
           comparison->sites.items[count].spread > 0)
        count++;
    return count;
}

static void print_logs(const Report *report) {
    const Comparison *comparison = &report->comparison;
    for (size_t i = 0; i < comparison->log_count; i++) {
        const Log *log = &comparison->logs[i];
        printf("[%zu] %s: %" PRIu32 " sites", i + 1, report->paths[i], log->rows.count);
        if (log->rows.count > 0)
            printf(", %s, %s", log->mode, log->run);
        putchar('\n');
    }
    for (size_t i = 0; i < comparison->log_count; i++) {
        const LogStanding *standing = &comparison->standings[i];
        if (standing_inputs_differ(standing))
            printf("The inputs differed: [%zu] %s than [1] (their branch counts overlap %.2f%%).\n",
                   i + 1, standing->arguments_differ ? "had other arguments" : "took other paths",
                   standing->actual_overlap * 100);
    }
    if (comparison->sites.count == 0)
        puts("The logs have no site in common.");
}

static void print_scores(const Comparison *comparison, bool compiled) {
    LabelledScore *scores = memory_zeroed(comparison->log_count, sizeof *scores);
    for (size_t i = 0; i < comparison->log_count; i++) {
        const LogStanding *standing = &comparison->standings[i];
        scores[i].score = compiled ? standing->compiled : standing->uncompiled;
        snprintf(scores[i].label, sizeof scores[i].label, "[%zu] %s", i + 1,
                 comparison->logs[i].mode);
    }
    const Score *first = &scores[0].score;
    if (first->sites || first->types.sites || first->calls.sites)
        puts(compiled ? "\nOn the sites that every run compiled:" : "\nOn the other shared sites:");
    summary_print_scores(scores, comparison->log_count, stdout);
    free(scores);
}

static void print_differences(const Comparison *comparison) {
    uint32_t count = count_differences(comparison);
    if (count == 0)
        return;
    printf("\nWhere the predictions differ most (executions and actual are those of [1]):\n");
    printf("%13s %7s", "executions", "actual");
    for (size_t i = 0; i < comparison->log_count; i++) {
        char label[32];
        snprintf(label, sizeof label, "[%zu]", i + 1);
        printf(" %7s", label);
    }
    printf("  %-5s  where\n", "kind");
    for (uint32_t rank = 0; rank < count; rank++) {
        const LogRow **rows = comparison->sites.items[rank].rows;
        const LogRow *first = rows[0];
        printf("%13" PRIu64 " %7.3f", first->whole.executions, outcomes_share(first->whole));
        for (size_t i = 0; i < comparison->log_count; i++)
            printf(" %7.3f", rows[i]->predicted);
        printf("  %-5s  ", row_kind_names[first->kind]);
        summary_print_place(first, stdout);
    }
}

static void print_tables(const Report *report) {
    print_logs(report);
    print_scores(&report->comparison, true);
    print_scores(&report->comparison, false);
    print_differences(&report->comparison);
}

static void print_json(const Report *report) {
    json_t *json = comparison_to_json(&report->comparison, report->paths, "differences",
                                      count_differences(&report->comparison));
    json_print(stdout, json);
    json_decref(json);
}

static int compare_files(const char *const *paths, size_t count, bool as_json, const char *page) {
    Log *logs = memory_zeroed(count, sizeof *logs);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < count; i++) {
        char error[LOG_ERROR_SIZE];
        succeeded = log_read(&logs[i], paths[i], error);
        if (!succeeded)
            message_error("%s: %s", paths[i], error);
    }
    if (succeeded) {
        Report report = {comparison_make(logs, count), paths};
        (as_json ? print_json : print_tables)(&report);
        succeeded = fflush(stdout) == 0;
        if (!succeeded)
            message_error("cannot write the comparison: %s", strerror(errno));
        succeeded &= !page || log_page_write(page, &report.comparison, paths);
        comparison_free(&report.comparison);
    }
    for (size_t i = 0; i < count; i++)
        log_free(&logs[i]);
    free(logs);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int compare_main(int argc, char **argv) {
    enum { OPTION_JSON = UCHAR_MAX + 1, OPTION_HTML, OPTION_HELP };
    static const struct option long_options[] = {
        {"json", no_argument, NULL, OPTION_JSON},
        {"html", required_argument, NULL, OPTION_HTML},
        {"help", no_argument, NULL, OPTION_HELP},
        {0},
    };
    bool as_json = false;
    const char *page = NULL;
    for (int option; (option = getopt_long(argc, argv, ":", long_options, NULL)) != -1;) {
        switch (option) {
        case OPTION_JSON: as_json = true; break;
        case OPTION_HTML: page = optarg; break;
        case OPTION_HELP: fputs(help, stdout); return EXIT_SUCCESS;
        default: message_bad_option(option, argv, "tvm compare"); return EXIT_USAGE;
        }
    }
    if (optind == argc) {
        message_error("compare needs logs written by --log (see 'tvm compare --help')");
        return EXIT_USAGE;
    }
    /* `tvm compare --html a.csv b.csv` must not overwrite a log. */
    if (page && !page_is_named(page) && strncmp(page, "/dev/", strlen("/dev/")) != 0) {
        message_error("--html takes a file name that ends in .html, not '%s'", page);
        return EXIT_USAGE;
    }
    if (page && !output_check(page))
        return EXIT_FAILURE;
    return compare_files((const char *const *)argv + optind, (size_t)(argc - optind), as_json,
                         page);
}
