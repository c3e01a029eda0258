/* The miss rates that `tvm train` prints. */
#ifndef TVM_CLI_TRAIN_REPORT_H
#define TVM_CLI_TRAIN_REPORT_H

#include "predictor/train/evaluation.h"

#include <jansson.h>

/* The programs of the groups first_group <= group < end_group. */
typedef struct Trial {
    const char *name;
    const Dataset *dataset;
    const Standing *standings; /* by program */
    uint32_t first_group, end_group;
} Trial;

void trial_print(const Trial *trial);
json_t *trial_to_json(const Trial *trial);

#endif
