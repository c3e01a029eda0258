/* How good a log's predictions were. docs/log.md defines the measures. */
#ifndef TVM_PROFILER_SCORE_H
#define TVM_PROFILER_SCORE_H

#include "profiler/log.h"

/* Sums over rows; empty when zeroed. All but `sites` are numbers of executions, and become rates
 * when divided by `executions`. */
typedef struct Score {
    uint32_t sites;
    uint64_t executions;
    double misses, perfect_misses;
    double error;
    double overlap; /* executions that predicted and actual edge counts have in common */
} Score;

/* A compiled row counts with its later executions only, so that counters do not mark their own
 * work. */
void score_add(Score *score, const LogRow *row);

/* A table of scores, whose first column is `width` characters wide. */
void score_print_heading(const char *title, int width, FILE *out);
void score_print_row(const Score *score, const char *label, int width, FILE *out);

/* Compiled sites, and the others apart. */
void score_print_summary(const Log *log, const char *path, FILE *out);

#endif
