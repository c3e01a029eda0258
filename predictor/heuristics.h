/* Branch probabilities from rules of thumb, after Ball and Larus and after Wu and Larus, with
 * additions for Lua's idioms. docs/predictor.md lists them. */
#ifndef TVM_PREDICTOR_HEURISTICS_H
#define TVM_PREDICTOR_HEURISTICS_H

#include "predictor/branches.h"

enum { HEURISTIC_COUNT = 26 };

typedef struct Reason {
    const char *heuristic;
    double jump_probability; /* by this heuristic alone */
} Reason;

typedef struct BranchPrediction {
    double jump_probability; /* never 0 or 1; one half without reasons */
    unsigned reason_count;
    Reason reasons[HEURISTIC_COUNT];
} BranchPrediction;

BranchPrediction heuristics_predict(const Branch *branch);

#endif
