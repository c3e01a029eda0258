/* A log's scores and notable rows as text, for a terminal. */
#ifndef TVM_PROFILER_SUMMARY_H
#define TVM_PROFILER_SUMMARY_H

#include "profiler/score.h"

typedef struct LabelledScore {
    char label[32];
    Score score;
} LabelledScore;

/* A table each for branches, types and calls, unless there are none. */
void summary_print_scores(const LabelledScore *scores, size_t count, FILE *out);

/* "file:line:column in function", and a newline. */
void summary_print_place(const LogRow *row, FILE *out);

void summary_print(const Log *log, FILE *out);

#endif
