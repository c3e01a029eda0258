/* Line, function and branch counts, derived from the audit, in lcov's format. */
#ifndef TVM_PROFILER_COVERAGE_H
#define TVM_PROFILER_COVERAGE_H

#include "vm/bytecode/prototype.h"

/* A record for each file that those functions were loaded from. Copies of a function are summed. */
void coverage_write(Prototype *const *functions, uint32_t count, FILE *out);

#endif
