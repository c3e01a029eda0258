/* What `tvm predict` prints. */
#ifndef TVM_CLI_PREDICT_REPORT_H
#define TVM_CLI_PREDICT_REPORT_H

#include "predictor/explanation.h"

#include <jansson.h>

/* In the order of the source. */
typedef VECTOR(Explanation) Explanations;

/* Every line of the source, with a note under it for each of its branches. */
void predict_print_listing(FILE *source, const Explanations *explanations);

/* All of one branch's figures, and its strongest causes. */
void predict_print_explanation(const Explanation *explanation);

json_t *predict_to_json(const Explanation *explanation);

#endif
