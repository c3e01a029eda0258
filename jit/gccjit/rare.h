/* Calls that seldom happen, made so that the code around them need not prepare for them.
 *
 * A C call overwrites nine word registers and every float register. One slow path in a loop is thus
 * enough for GCC to keep values on the stack, or to wrap each such call in saves and restores that
 * take long to compile. A rare call instead goes through a stub that saves all registers itself,
 * and GCC is shown an instruction that changes only memory and its result. */
#ifndef TVM_JIT_GCCJIT_RARE_H
#define TVM_JIT_GCCJIT_RARE_H

#include "jit/low.h"

#include <libgccjit.h>

/* For each block, whether calls in it should be rare calls. The caller frees the array. */
bool *rare_blocks(const LowFunction *function);

/* The callee and the arguments are words. `result` is a word, or NULL to drop it. */
void rare_call(gcc_jit_block *block, gcc_jit_location *at, gcc_jit_lvalue *result,
               gcc_jit_rvalue *callee, int count, gcc_jit_rvalue *const *arguments);

/* Once for each context that has rare calls. */
void rare_add_stub(gcc_jit_context *context);

#endif
