/* From the guessed kinds of values to the cases of a site, in the form that counters would give. */
#ifndef TVM_PREDICTOR_OPERANDS_H
#define TVM_PREDICTOR_OPERANDS_H

#include "predictor/inference.h"
#include "profiler/profile.h"

/* Fills in each SITE_TYPES and SITE_INDEX about which the code says anything. */
void operands_predict(const Terms *terms, const Guess *guesses, Profile *profile);

#endif
