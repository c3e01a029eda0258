/* From XGBoost's description of its trees to a Model. */
#ifndef TVM_PREDICTOR_TRAIN_TREES_H
#define TVM_PREDICTOR_TRAIN_TREES_H

#include "predictor/model.h"

/* `dumps` are the trees as JSON with statistics, whose splits number the `columns`. The model gets
 * FEATURE_PRIOR at weight 1, and as many of the first trees as fit in MODEL_BYTE_LIMIT. False if
 * one is not understood. */
bool trees_to_model(const char *const *dumps, size_t count, const Feature *columns,
                    uint32_t column_count, Model *model);

#endif
