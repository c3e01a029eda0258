/* How good a log's predictions were. docs/log.md defines the measures. */
#ifndef TVM_PROFILER_SCORE_H
#define TVM_PROFILER_SCORE_H

#include "profiler/log.h"

/* Of types or of callees. All but `sites` are numbers of executions. */
typedef struct ChoiceScore {
    uint32_t sites;
    uint64_t executions;
    uint64_t right, unpredicted, perfect;
} ChoiceScore;

/* Sums over rows; empty when zeroed. Its own members are of the branches. All but `sites` are
 * numbers of executions, and become rates when divided by `executions`. */
typedef struct Score {
    uint32_t sites;
    uint64_t executions;
    double misses, perfect_misses;
    double error;
    double overlap; /* executions that predicted and actual edge counts have in common */
    ChoiceScore types, calls;
} Score;

/* A compiled row counts with its later executions only, so that counters do not mark their own
 * work. */
void score_add(Score *score, const LogRow *row);

/* What a guard did to the model's predictions over the whole run. Both differences are in
 * executions, and positive where the guard did better. */
typedef struct GuardScore {
    const char *name;
    uint32_t sites;
    uint64_t executions;
    double misses_saved, error_saved;
} GuardScore;

typedef VECTOR(GuardScore) GuardScores;

/* In order of first appearance. The caller frees the items. */
GuardScores score_guards(const Log *log);

#endif
