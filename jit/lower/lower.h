/* From a graph to a unit. This is where the encoding of values and the allocator become
 * instructions. */
#ifndef TVM_JIT_LOWER_LOWER_H
#define TVM_JIT_LOWER_LOWER_H

#include "jit/ir/ir.h"
#include "jit/unit.h"

/* The unit takes over the graph's positions, its notes, and the entries of its manifest. */
Unit *lower_graph(Vm *vm, Graph *graph);

#endif
