/* Predicts the shape of a receiver: that of the chunk's constructor which has most of the keys that
 * the function uses on it. */
#ifndef TVM_PREDICTOR_RECORDS_H
#define TVM_PREDICTOR_RECORDS_H

#include "predictor/terms.h"
#include "profiler/profile.h"

/* A constructor's table, with the fields that its function goes on to add. */
typedef struct Record {
    LayoutName shape;
    VECTOR(const char *) keys;
} Record;

/* Empty when zeroed. */
typedef VECTOR(Record) Records;

void records_collect(Records *records, const Terms *terms);
void records_release(Records *records);

void records_predict(const Records *records, const Terms *terms, Profile *profile);

#endif
