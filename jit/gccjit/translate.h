/* Low-level code, said again in libgccjit's terms. */
#ifndef TVM_JIT_GCCJIT_TRANSLATE_H
#define TVM_JIT_GCCJIT_TRANSLATE_H

#include "jit/low.h"

#include <libgccjit.h>

/* Adds verified functions to `context`, which also collects any errors. */
void translate_functions(gcc_jit_context *context, const LowFunction *functions, size_t count,
                         bool has_positions);

#endif
