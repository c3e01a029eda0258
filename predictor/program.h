/* What the rest of the program's source says about a function: the kinds of value that go by each
 * name, the tables that constructors make, and the functions that are stored under each name.
 *
 * Loading a chunk costs next to nothing. It is studied when the first of its functions is
 * predicted. Any thread may use a Program. */
#ifndef TVM_PREDICTOR_PROGRAM_H
#define TVM_PREDICTOR_PROGRAM_H

#include "predictor/terms.h"
#include "profiler/profile.h"

typedef struct Program Program;

Program *program_new(void);
void program_free(Program *program);

/* Call before any other thread has the chunk of `main`. The program keeps it alive, unless it is
 * very large by now, and must outlive every prediction of it. */
void program_add_chunk(Program *program, Prototype *main);

/* Predicts operands, receivers and callees. If the function is in no program, it goes by the
 * function's own code. */
void program_predict(const Terms *terms, Profile *profile);

#endif
