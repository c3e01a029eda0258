/* Fits a Model to examples. The same examples and seed give the same bytes. */
#ifndef TVM_PREDICTOR_TRAIN_TRAINER_H
#define TVM_PREDICTOR_TRAIN_TRAINER_H

#include "predictor/model.h"
#include "predictor/train/dataset.h"
#include "predictor/train/xgboost.h"

typedef struct Trainer {
    Xgboost xgboost;
    const Dataset *dataset;
    uint32_t seed;
} Trainer;

/* Learns from the examples for which `chosen` is true, of which there must be one. Returns NULL and
 * sets `*model`, which is within MODEL_BYTE_LIMIT; or returns XGBoost's message. */
const char *trainer_fit(const Trainer *trainer, const bool *chosen, Model *model);

#endif
