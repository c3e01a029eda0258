/* A tree whose edges are in one hash table. Its memory is reserved at the start, and costs nothing
 * until it is touched. */
#include "profiler/cpu/call_tree.h"

#include <stdlib.h>

enum {
    NODE_LIMIT = 1 << 21,
    /* From here on a sample keeps only its innermost frame, so that self times stay right. */
    NODE_LIMIT_FOR_STACKS = NODE_LIMIT / 4 * 3,
    BUCKET_BITS = 17,
};

CallTree call_tree_new(void) {
    return (CallTree){.nodes = memory_zeroed(NODE_LIMIT, sizeof(CallNode)),
                      .buckets = memory_zeroed((size_t)1 << BUCKET_BITS, sizeof(uint32_t)),
                      .count = 1};
}

static uint32_t child_of(CallTree *tree, uint32_t parent, SampledFrame frame) {
    uint64_t hash = (frame.function + ((uint64_t)frame.pc << 40) + parent) * 0x9E3779B97F4A7C15U;
    uint32_t *bucket = &tree->buckets[hash >> (64 - BUCKET_BITS)];
    for (uint32_t i = *bucket; i; i = tree->nodes[i].next_in_bucket) {
        const CallNode *node = &tree->nodes[i];
        if (node->parent == parent && node->frame.function == frame.function &&
            node->frame.pc == frame.pc)
            return i;
    }
    if (tree->count == NODE_LIMIT)
        return parent;
    tree->nodes[tree->count] =
        (CallNode){.frame = frame, .parent = parent, .next_in_bucket = *bucket};
    return *bucket = tree->count++;
}

void call_tree_add(CallTree *tree, const SampledStack *stack, uint32_t samples) {
    uint32_t node = 0;
    unsigned depth = stack->depth;
    if (tree->count >= NODE_LIMIT_FOR_STACKS && depth > 0) {
        node = child_of(tree, node, SAMPLED_LABEL_FRAME("(too many stacks)"));
        depth = 1;
    }
    while (depth > 0)
        node = child_of(tree, node, stack->frames[--depth]);
    tree->nodes[node].samples[stack->activity] += samples;
}
