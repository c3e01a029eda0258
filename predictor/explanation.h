/* A function's predictions with their reasons, for people to read. Unlike in a Profile, every
 * figure here is of the branch's outcome: its condition as written holds, or its loop goes on. */
#ifndef TVM_PREDICTOR_EXPLANATION_H
#define TVM_PREDICTOR_EXPLANATION_H

#include "predictor/judge.h"

/* A feature of the model, or a heuristic. */
typedef struct Cause {
    const char *name; /* lives as long as the model */
    double value;     /* the feature's, or the heuristic's vote */
    double log_odds;  /* what it adds */
} Cause;

typedef struct Explanation {
    const Prototype *prototype;
    uint32_t pc;
    double predicted;
    double model; /* negative if the heuristics judge */
    const char *guard;
    double heuristics;
    bool outcome_is_yes; /* otherwise it is the "no" of the features' names */
    /* With the causes, this adds up to the log-odds of `model`, or of `heuristics`. */
    double start;
    uint32_t cause_count;
    Cause *causes; /* the strongest first */
} Explanation;

/* Free `causes`. */
Explanation explanation_make(const Judge *judge, Extractor *extractor, uint32_t pc);

#endif
