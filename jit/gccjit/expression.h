/* The meaning of each low-level operation, as a libgccjit expression. Words are unsigned, and are
 * cast wherever the sign matters. */
#ifndef TVM_JIT_GCCJIT_EXPRESSION_H
#define TVM_JIT_GCCJIT_EXPRESSION_H

#include "jit/low.h"

#include <libgccjit.h>

gcc_jit_type *expression_type(gcc_jit_context *context, LowType type);
gcc_jit_rvalue *expression_constant(gcc_jit_context *context, const LowVariable *constant);

/* The value of a statement that only computes or loads. Absent operands are NULL. */
gcc_jit_rvalue *expression_compute(gcc_jit_context *context, const LowStatement *statement,
                                   LowType result, gcc_jit_rvalue *a, gcc_jit_rvalue *b);

/* The memory that a load or store names, for a value of `type`. */
gcc_jit_lvalue *expression_memory(gcc_jit_context *context, const LowStatement *statement,
                                  LowType type, gcc_jit_rvalue *address);

/* `condition`, with the news that it holds with that probability. */
gcc_jit_rvalue *expression_expect(gcc_jit_context *context, gcc_jit_rvalue *condition,
                                  float probability);

#endif
