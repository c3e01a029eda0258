/* Rules that overrule the model where a mistake is costly and the code leaves little doubt.
 * docs/predictor.md lists them. */
#ifndef TVM_PREDICTOR_GUARDS_H
#define TVM_PREDICTOR_GUARDS_H

#include "predictor/branches.h"

typedef struct Guarded {
    double jump_probability; /* never 0 or 1 */
    const char *guard;       /* the name of the one that changed it, or NULL */
} Guarded;

/* Reads none of the branch's terms, so the branch may have outlived them. */
Guarded guards_apply(const Branch *branch, double jump_probability);

#endif
