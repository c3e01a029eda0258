/* The model's view of a branch: a list of named numbers. Training and prediction both get it from
 * extractor_describe, and from nowhere else.
 *
 * A feature that is not listed is zero. Model files refer to features by name, so a name keeps its
 * meaning for ever: to change what one says, give it a new name. The model predicts the branch's
 * "yes" (see branches.h), and features name the sides in those terms too. */
#ifndef TVM_PREDICTOR_FEATURES_H
#define TVM_PREDICTOR_FEATURES_H

#include "predictor/branches.h"

/* With its final zero. Longer names are cut short. */
enum { FEATURE_NAME_SIZE = 44 };

/* The log-odds of "yes" by the heuristics, which are what the trees start from. */
#define FEATURE_PRIOR "heuristics.all"

typedef struct Feature {
    char name[FEATURE_NAME_SIZE]; /* "scope.fact", or "scope.fact=word" for one of a set */
    uint64_t key;
    float value;
} Feature;

/* Empty when zeroed. A name may occur twice, then with the same value. Free `items`. */
typedef VECTOR(Feature) Features;

/* Describes the branches of one function. Its terms must outlive it. */
typedef struct Extractor {
    Survey survey;
    Branch *branches;
    Features features; /* of the branch that was described last */
} Extractor;

Extractor extractor_open(const Terms *terms);
void extractor_close(Extractor *extractor);

static inline const Branch *extractor_branch(const Extractor *extractor, uint32_t pc) {
    return &extractor->branches[extractor->survey.prototype->site_of[pc]];
}

void extractor_describe(Extractor *extractor, const Branch *branch);

/* The hash by which a name is looked up. */
uint64_t feature_key(const char *name);

#endif
