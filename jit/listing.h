/* Native code traced back to the source: as a map for the sampler, and as annotated assembly. */
#ifndef TVM_JIT_LISTING_H
#define TVM_JIT_LISTING_H

#include "jit/runtime/binding.h"
#include "profiler/code_map.h"

/* NULL if the unit was compiled without WANT_POSITIONS. */
CodeMap *listing_map(const Binding *binding);

/* Writes the unit's part of a job's assembly, with a comment wherever the source line changes. */
void listing_write(const Binding *binding, const char *assembly, FILE *out);

#endif
