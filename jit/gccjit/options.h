/* How GCC is told to compile. */
#ifndef TVM_JIT_GCCJIT_OPTIONS_H
#define TVM_JIT_GCCJIT_OPTIONS_H

#include <libgccjit.h>

void options_apply(gcc_jit_context *context);

#endif
