/* From native code back to the statements' positions.
 *
 * Each statement is given to GCC with its position for a line number, and GCC says in its assembly
 * which line each instruction is from. That is turned into the tables that low.h describes, so that
 * nobody has to read DWARF. */
#ifndef TVM_JIT_GCCJIT_POSITIONS_H
#define TVM_JIT_GCCJIT_POSITIONS_H

#include "jit/low.h"

#include <libgccjit.h>

gcc_jit_location *positions_location(gcc_jit_context *context, uint32_t position);

/* Copies GCC's assembly, with marks and tables in place of its debugging information. False with
 * the cause in errno. */
bool positions_tabulate(const char *from, const char *to);

#endif
