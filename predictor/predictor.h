/* The static predictor: a profile from the bytecode alone. It reads no counter and no heap object,
 * so it says the same about a function whatever the program's input. */
#ifndef TVM_PREDICTOR_PREDICTOR_H
#define TVM_PREDICTOR_PREDICTOR_H

#include "profiler/profile.h"

/* A ProfileSource. It predicts branches, operands, receivers and callees. For the reasons behind a
 * branch, see explanation.h. */
Profile *predictor_profile(Prototype *prototype);

#endif
