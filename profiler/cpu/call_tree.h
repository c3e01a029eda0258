/* Samples, summed by their stacks. Adding one allocates nothing, so a signal handler may. */
#ifndef TVM_PROFILER_CPU_CALL_TREE_H
#define TVM_PROFILER_CPU_CALL_TREE_H

#include "profiler/cpu/stack_walk.h"

/* Node 0 is the root, which has no frame. A node comes after its parent. */
typedef struct CallNode {
    SampledFrame frame;
    uint32_t parent, first_child, next_sibling;
    uint32_t samples[ACTIVITY_COUNT]; /* that ended here */
} CallNode;

typedef struct CallTree {
    CallNode *nodes;
    uint32_t count;
    /* The last stack, from the root on. Most of the next one is the same. */
    struct {
        SampledFrame frame;
        uint32_t node;
    } last[COUNT_OF(((SampledStack *)NULL)->frames)];
    unsigned last_depth;
} CallTree;

/* Of a zeroed tree. */
void call_tree_start(CallTree *tree);

void call_tree_add(CallTree *tree, const SampledStack *stack, uint32_t samples);

#endif
