/* Carries kinds from one function of a chunk to the others. As a reader would, it takes all fields
 * of one name to hold the same kinds, and likewise variables, the items of tables, and the
 * parameters and results of functions. */
#ifndef TVM_PREDICTOR_NAME_KINDS_H
#define TVM_PREDICTOR_NAME_KINDS_H

#include "predictor/inference.h"

/* Names are hashed. Two that collide only share a guess. */
enum { NAME_KINDS_SIZE = 8192 };

/* Knows nothing when zeroed. */
typedef struct NameKinds {
    KindSet by_hash[NAME_KINDS_SIZE];
} NameKinds;

/* Adds what a function stores, passes and returns. */
void name_kinds_learn(NameKinds *names, const Terms *terms);

/* What is known of the values that come from outside a function, by Term.index, for the caller to
 * free. `names` may be NULL. */
Guess *name_kinds_recall(const NameKinds *names, const Terms *terms);

#endif
