/* Low-level code, said again in libgccjit's terms. */
#ifndef TVM_JIT_GCCJIT_TRANSLATE_H
#define TVM_JIT_GCCJIT_TRANSLATE_H

#include "jit/low.h"

#include <libgccjit.h>

/* Adds a verified function to `context`, which also collects any errors. */
void translate_function(gcc_jit_context *context, const LowFunction *source);

#endif
