/* Groups runs by behaviour, as they come, in time linear in their number and in bounded memory.
 *
 * Runs are joined by single linkage: two are in one group if a chain of similar runs leads from one
 * to the other. What counts as similar is decided at the end, from the distances that occurred. */
#ifndef TVM_PROFILER_CLASSIFIER_H
#define TVM_PROFILER_CLASSIFIER_H

#include "profiler/distribution.h"

typedef enum Criterion { BY_OVERLAP_AND_ENTROPY, BY_ENTROPY_ALONE } Criterion;

typedef struct Classifier Classifier;

Classifier *classifier_new(Criterion criterion);

/* Returns the run's entropy. */
double classifier_add(Classifier *classifier, const ProfileFile *run);

typedef struct Groups {
    uint32_t count;
    uint32_t *of_run; /* groups are numbered in the order of their first runs; free it */
} Groups;

/* Frees the classifier. */
Groups classifier_finish(Classifier *classifier);

#endif
