/* Joins logs on their sites: see comparison.h. */
#include "profiler/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A spreadsheet keeps about nine digits of a share, from which a count is then worked out. */
static const double SHARE_PRECISION = 1e-8;

static const char *input_of(const Log *log) {
    const char *input = strstr(log->run, LOG_INPUT_KEY);
    return input ? input : "";
}

static double total_executions(const Log *log) {
    double total = 0;
    for (uint32_t i = 0; i < log->rows.count; i++)
        if (row_is_branch(&log->rows.items[i]))
            total += (double)log->rows.items[i].whole.executions;
    return total;
}

/* Equal arguments do not prove equal input, which may come from stdin, a file or the clock. The
 * counts are exact in every mode, so they show that too. */
static void compare_inputs(const Log *first, const Log *other, LogStanding *standing) {
    standing->arguments_differ = strcmp(input_of(first), input_of(other)) != 0;
    standing->counts_differ = first->rows.count != other->rows.count;
    double first_total = total_executions(first);
    double other_total = total_executions(other);
    for (uint32_t i = 0; i < first->rows.count; i++) {
        const LogRow *twin = log_find_site(other, first->rows.items[i].site);
        Outcomes a = first->rows.items[i].whole;
        Outcomes b = twin ? twin->whole : (Outcomes){0};
        standing->counts_differ |=
            a.executions != b.executions ||
            fabs((double)a.held - (double)b.held) > SHARE_PRECISION * (double)a.executions;
        if (row_is_branch(&first->rows.items[i]) && a.executions > 0 && b.executions > 0)
            standing->actual_overlap +=
                fmin((double)a.held / first_total, (double)b.held / other_total) +
                fmin((double)(a.executions - a.held) / first_total,
                     (double)(b.executions - b.held) / other_total);
    }
    if (!standing->counts_differ)
        standing->actual_overlap = 1;
}

static void add_if_shared(Comparison *comparison, const char *site) {
    const LogRow **rows =
        arena_allocate(&comparison->arena, comparison->log_count * sizeof(const LogRow *));
    bool always_compiled = true;
    double lowest = 1;
    double highest = 0;
    double executions = 0;
    for (size_t i = 0; i < comparison->log_count; i++) {
        rows[i] = log_find_site(&comparison->logs[i], site);
        if (!rows[i] || rows[i]->kind != rows[0]->kind)
            return;
        always_compiled &= rows[i]->compiled;
        lowest = fmin(lowest, rows[i]->predicted);
        highest = fmax(highest, rows[i]->predicted);
        executions = fmax(executions, (double)rows[i]->whole.executions);
    }
    for (size_t i = 0; i < comparison->log_count; i++) {
        LogStanding *standing = &comparison->standings[i];
        score_add(always_compiled ? &standing->compiled : &standing->uncompiled, rows[i]);
    }
    double spread = row_is_branch(rows[0]) ? executions * (highest - lowest) : 0;
    VECTOR_PUSH(comparison->sites, (SharedSite){rows, spread});
}

static int compare_spreads(const void *a, const void *b) {
    const SharedSite *first = a;
    const SharedSite *second = b;
    if (first->spread != second->spread)
        return first->spread > second->spread ? -1 : 1;
    return strcmp(first->rows[0]->site, second->rows[0]->site);
}

Comparison comparison_make(const Log *logs, size_t count) {
    Comparison comparison = {.logs = logs, .log_count = count};
    comparison.standings = arena_allocate(&comparison.arena, count * sizeof(LogStanding));
    for (size_t i = 0; i < count; i++)
        compare_inputs(&logs[0], &logs[i], &comparison.standings[i]);
    for (uint32_t i = 0; i < logs[0].rows.count; i++)
        add_if_shared(&comparison, logs[0].rows.items[i].site);
    if (comparison.sites.count > 0)
        qsort(comparison.sites.items, comparison.sites.count, sizeof(SharedSite), compare_spreads);
    return comparison;
}

void comparison_free(Comparison *comparison) {
    free(comparison->sites.items);
    arena_release(&comparison->arena);
}
