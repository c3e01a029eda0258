/* Logs side by side. Only the sites that every log has take part, so that the scores compare. */
#ifndef TVM_PROFILER_COMPARISON_H
#define TVM_PROFILER_COMPARISON_H

#include "profiler/score.h"

typedef struct SharedSite {
    const LogRow **rows; /* by log */
    double
        spread; /* of a branch: executions times the distance between the outermost predictions */
} SharedSite;

typedef struct LogStanding {
    Score compiled;   /* on the sites that every run compiled */
    Score uncompiled; /* on the other shared sites */
    /* Against the first log. */
    bool arguments_differ, counts_differ;
    double actual_overlap; /* of the two runs' exact edge counts, over all their sites */
} LogStanding;

static inline bool standing_inputs_differ(const LogStanding *standing) {
    return standing->arguments_differ || standing->counts_differ;
}

typedef struct Comparison {
    const Log *logs;
    size_t log_count;
    LogStanding *standings;   /* by log */
    VECTOR(SharedSite) sites; /* by falling spread */
    Arena arena;
} Comparison;

/* There is at least one log, and each is sorted by site. They must outlive the comparison. */
Comparison comparison_make(const Log *logs, size_t count);
void comparison_free(Comparison *comparison);

#endif
