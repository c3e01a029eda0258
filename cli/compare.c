/* `tvm compare`: reads the logs and prints their comparison, as tables or as JSON. */
#include "cli/compare.h"

#include "cli/json.h"
#include "cli/message.h"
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
    "usage: tvm compare [--json] A.csv B.csv ...\n"
    "\n"
    "Puts logs written by --log side by side, on the sites that all of them have: how accurate\n"
    "each was, where their predictions differ most, and whether the runs had the same input.\n"
    "Compiled sites are scored on what ran after they were compiled.\n"
    "\n"
    "  --json   print the figures as JSON\n"
    "  --help\n";

typedef struct Report {
    Comparison comparison;
    char *const *paths;
} Report;

static uint32_t count_differences(const Comparison *comparison) {
    uint32_t count = 0;
    while (count < DIFFERENCES_SHOWN && count < comparison->sites.count &&
           comparison->sites.items[count].spread > 0)
        count++;
    return count;
}

static bool inputs_differ(const LogStanding *standing) {
    return standing->arguments_differ || standing->counts_differ;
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
        if (inputs_differ(standing))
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

static json_t *rate_to_json(double count, uint64_t executions) {
    return executions > 0 ? json_real(count / (double)executions) : json_null();
}

static json_t *choices_to_json(const ChoiceScore *score) {
    uint64_t total = score->executions;
    return json_pack("{sI sI so so so}", "sites", (json_int_t)score->sites, "executions",
                     (json_int_t)total, "right", rate_to_json((double)score->right, total),
                     "perfect", rate_to_json((double)score->perfect, total), "unpredicted",
                     rate_to_json((double)score->unpredicted, total));
}

static json_t *score_to_json(const Score *score) {
    uint64_t total = score->executions;
    json_t *json =
        json_pack("{sI sI}", "sites", (json_int_t)score->sites, "executions", (json_int_t)total);
    json_object_set_new(json, "miss_rate", rate_to_json(score->misses, total));
    json_object_set_new(json, "perfect_miss_rate", rate_to_json(score->perfect_misses, total));
    json_object_set_new(json, "weighted_error", rate_to_json(score->error, total));
    json_object_set_new(json, "overlap", rate_to_json(score->overlap, total));
    json_object_set_new(json, "types", choices_to_json(&score->types));
    json_object_set_new(json, "calls", choices_to_json(&score->calls));
    return json;
}

static json_t *log_to_json(const Log *log, const LogStanding *standing, const char *path) {
    json_t *json = json_object();
    json_object_set_new(json, "file", json_from_name(path));
    json_object_set_new(json, "mode", json_from_name(log->mode));
    json_object_set_new(json, "run", json_from_name(log->run));
    json_object_set_new(json, "sites", json_integer(log->rows.count));
    json_object_set_new(json, "actual_overlap", json_real(standing->actual_overlap));
    json_object_set_new(json, "compiled", score_to_json(&standing->compiled));
    json_object_set_new(json, "uncompiled", score_to_json(&standing->uncompiled));
    return json;
}

static json_t *site_to_json(const LogRow **rows, size_t log_count) {
    json_t *executions = json_array();
    json_t *predicted = json_array();
    json_t *actual = json_array();
    for (size_t i = 0; i < log_count; i++) {
        Outcomes whole = rows[i]->whole;
        json_array_append_new(executions, json_integer((json_int_t)whole.executions));
        json_array_append_new(predicted, json_real(rows[i]->predicted));
        json_array_append_new(actual, rate_to_json((double)whole.held, whole.executions));
    }
    json_t *json = json_object();
    json_object_set_new(json, "site", json_from_name(rows[0]->site));
    json_object_set_new(json, "file", json_from_name(rows[0]->file));
    json_object_set_new(json, "line", json_integer(rows[0]->line));
    json_object_set_new(json, "column", json_integer(rows[0]->column));
    json_object_set_new(json, "function", json_from_name(rows[0]->function));
    json_object_set_new(json, "kind", json_string(row_kind_names[rows[0]->kind]));
    json_object_set_new(json, "executions", executions);
    json_object_set_new(json, "predicted", predicted);
    json_object_set_new(json, "actual", actual);
    return json;
}

static void print_json(const Report *report) {
    const Comparison *comparison = &report->comparison;
    json_t *logs = json_array();
    bool differed = false;
    for (size_t i = 0; i < comparison->log_count; i++) {
        const LogStanding *standing = &comparison->standings[i];
        differed |= inputs_differ(standing);
        json_array_append_new(logs, log_to_json(&comparison->logs[i], standing, report->paths[i]));
    }
    json_t *differences = json_array();
    for (uint32_t rank = 0; rank < count_differences(comparison); rank++)
        json_array_append_new(
            differences, site_to_json(comparison->sites.items[rank].rows, comparison->log_count));
    json_t *json = json_object();
    json_object_set_new(json, "inputs_differ", json_boolean(differed));
    json_object_set_new(json, "shared_sites", json_integer(comparison->sites.count));
    json_object_set_new(json, "logs", logs);
    json_object_set_new(json, "differences", differences);
    json_print(stdout, json);
    json_decref(json);
}

static int compare_files(char *const *paths, size_t count, bool as_json) {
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
        comparison_free(&report.comparison);
        succeeded = fflush(stdout) == 0;
        if (!succeeded)
            message_error("cannot write the comparison: %s", strerror(errno));
    }
    for (size_t i = 0; i < count; i++)
        log_free(&logs[i]);
    free(logs);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int compare_main(int argc, char **argv) {
    enum { OPTION_JSON = UCHAR_MAX + 1, OPTION_HELP };
    static const struct option long_options[] = {
        {"json", no_argument, NULL, OPTION_JSON},
        {"help", no_argument, NULL, OPTION_HELP},
        {0},
    };
    bool as_json = false;
    for (int option; (option = getopt_long(argc, argv, ":", long_options, NULL)) != -1;) {
        switch (option) {
        case OPTION_JSON: as_json = true; break;
        case OPTION_HELP: fputs(help, stdout); return EXIT_SUCCESS;
        default: message_bad_option(option, argv, "tvm compare"); return EXIT_USAGE;
        }
    }
    if (optind == argc) {
        message_error("compare needs logs written by --log (see 'tvm compare --help')");
        return EXIT_USAGE;
    }
    return compare_files(argv + optind, (size_t)(argc - optind), as_json);
}
