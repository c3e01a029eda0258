/* How predictors do on examples that the model has not seen. No function is ever both learnt from
 * and tested on, not even as a copy in another package. */
#ifndef TVM_PREDICTOR_TRAIN_EVALUATION_H
#define TVM_PREDICTOR_TRAIN_EVALUATION_H

#include "predictor/train/trainer.h"

typedef enum Contender {
    CONTENDER_PERFECT,
    CONTENDER_HEURISTICS,
    CONTENDER_BUILT_IN, /* with its guards */
    CONTENDER_MODEL,
    CONTENDER_GUARDED,
    CONTENDER_COUNT,
} Contender;

/* Of one program. Empty when zeroed. */
typedef struct Standing {
    uint32_t sites;
    double executions;
    double misses[CONTENDER_COUNT];
} Standing;

/* Groups below `training_groups` are those to learn from. `standings` are by program. Each returns
 * NULL, or why training failed. */

/* Makes `*model` of all the training groups, and scores the other groups' programs with it. */
const char *evaluation_train(const Trainer *trainer, uint32_t training_groups, Model *model,
                             Standing *standings);

/* Scores the training groups' programs, each function by a model that was trained without it. The
 * parts left out in turn are whole groups or, if there is only one, sets of functions. */
const char *evaluation_cross_validate(const Trainer *trainer, uint32_t training_groups,
                                      Standing *standings);

#endif
