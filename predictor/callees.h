/* Predicts what a call calls: the functions that the source defines under the name that it uses. */
#ifndef TVM_PREDICTOR_CALLEES_H
#define TVM_PREDICTOR_CALLEES_H

#include "predictor/terms.h"
#include "profiler/profile.h"

typedef struct Definition {
    uint32_t name_hash;
    const Prototype *prototype;
} Definition;

/* The functions of a program. Empty when zeroed; free `items`. */
typedef VECTOR(Definition) Directory;

void directory_add(Directory *directory, const struct Chunk *chunk);

void callees_predict(const Directory *directory, const Terms *terms, Profile *profile);

#endif
