/* Scores, and the table that shows them. */
#include "profiler/score.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void score_add(Score *score, const LogRow *row) {
    Outcomes outcomes = row->compiled ? row->later : row->whole;
    double executions = (double)outcomes.executions;
    double held = (double)outcomes.held;
    double expected = row->predicted * executions;
    score->sites++;
    score->executions += outcomes.executions;
    score->misses += outcomes_misses(outcomes, row->predicted);
    score->perfect_misses += outcomes_perfect_misses(outcomes);
    score->error += outcomes_impact(outcomes, row->predicted);
    score->overlap += fmin(expected, held) + fmin(executions - expected, executions - held);
}

void score_print_heading(const char *title, int width, FILE *out) {
    fprintf(out, "%-*s %6s %13s %10s %8s %15s %8s\n", width, title, "sites", "executions",
            "miss rate", "perfect", "weighted error", "overlap");
}

void score_print_row(const Score *score, const char *label, int width, FILE *out) {
    fprintf(out, "%-*s %6" PRIu32 " %13" PRIu64, width, label, score->sites, score->executions);
    if (score->executions == 0) {
        fprintf(out, " %10s %8s %15s %8s\n", "-", "-", "-", "-");
        return;
    }
    double percent = 100 / (double)score->executions;
    fprintf(out, " %9.2f%% %7.2f%% %14.2f%% %7.2f%%\n", score->misses * percent,
            score->perfect_misses * percent, score->error * percent, score->overlap * percent);
}

void score_print_summary(const Log *log, const char *path, FILE *out) {
    static const char longest_label[] = "never compiled";
    Score compiled = {0};
    Score uncompiled = {0};
    for (uint32_t i = 0; i < log->rows.count; i++)
        score_add(log->rows.items[i].compiled ? &compiled : &uncompiled, &log->rows.items[i]);
    int width = (int)strlen(longest_label);
    fprintf(out, "tvm: wrote %s (profile: %s)\n", path, log->mode);
    score_print_heading("branches", width, out);
    score_print_row(&compiled, "once compiled", width, out);
    score_print_row(&uncompiled, longest_label, width, out);
}
