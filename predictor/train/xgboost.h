/* XGBoost's C API, loaded when training starts, so that tvm runs where it is not installed. */
#ifndef TVM_PREDICTOR_TRAIN_XGBOOST_H
#define TVM_PREDICTOR_TRAIN_XGBOOST_H

#include <stdbool.h>
#include <xgboost/c_api.h>

// clang-format off
#define XGBOOST_FUNCTIONS(X)                                                                       \
    X(XGBGetLastError) X(XGDMatrixCreateFromCSREx) X(XGDMatrixSetFloatInfo) X(XGDMatrixFree)       \
    X(XGBoosterCreate) X(XGBoosterSetParam) X(XGBoosterUpdateOneIter) X(XGBoosterDumpModelEx)      \
    X(XGBoosterFree)
// clang-format on

typedef struct Xgboost {
#define X(name) __typeof__(name) *(name);
    XGBOOST_FUNCTIONS(X)
#undef X
} Xgboost;

/* NULL, or the loader's message. The library stays loaded. */
const char *xgboost_load(Xgboost *xgboost);

#endif
