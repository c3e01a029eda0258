/* A function's control-flow graph: basic blocks, dominators and natural loops.
 *
 * Blocks are numbered in reverse postorder. So block 0 is the entry, a block comes after its
 * dominators, and an edge leads to a higher number unless it closes a cycle. A cycle that gotos
 * enter in two places has no header that dominates it, and is no loop here. */
#ifndef TVM_PROFILER_FLOW_H
#define TVM_PROFILER_FLOW_H

#include "vm/bytecode/feedback.h"

#define NO_BLOCK UINT32_MAX

typedef struct FlowBlock {
    uint32_t first_pc, end_pc;
    uint32_t successors[2]; /* by BRANCH_FELL and BRANCH_JUMPED; either may be NO_BLOCK */
    uint32_t *predecessors; /* highest first, each once */
    uint32_t predecessor_count;
    uint32_t dominator; /* the nearest but itself; NO_BLOCK for the entry */
    bool is_loop_header;
    uint32_t enclosing; /* the header of the innermost loop that it is in and does not head */

    /* Its place in a preorder walk of the dominator tree, and the size of its subtree. */
    uint32_t tree_position, tree_size;
} FlowBlock;

typedef struct FlowGraph {
    FlowBlock *blocks;
    uint32_t count;
    uint32_t *block_of; /* by pc */
    Arena arena;
} FlowGraph;

FlowGraph flow_build(const Prototype *prototype);
void flow_free(FlowGraph *graph);

/* Whether every path to `block` passes `dominator`. A block dominates itself, so an edge is a
 * loop's back edge exactly if its target dominates its source. */
static inline bool flow_dominates(const FlowGraph *graph, uint32_t dominator, uint32_t block) {
    const FlowBlock *above = &graph->blocks[dominator];
    return graph->blocks[block].tree_position - above->tree_position < above->tree_size;
}

/* Whether the edge leaves the innermost loop around its source. */
static inline bool flow_leaves_loop(const FlowGraph *graph, uint32_t from, uint32_t to) {
    uint32_t header = graph->blocks[from].is_loop_header ? from : graph->blocks[from].enclosing;
    return header != NO_BLOCK && to != header && graph->blocks[to].enclosing != header;
}

#endif
