/* The tree's memory is reserved at the start, and costs nothing until it is touched. */
#include "profiler/cpu/call_tree.h"

enum {
    NODE_LIMIT = 1 << 21,
    /* From here on a sample keeps only its innermost frame, so that self times stay right. */
    NODE_LIMIT_FOR_STACKS = NODE_LIMIT / 4 * 3,
};

void call_tree_start(CallTree *tree) {
    tree->nodes = memory_zeroed(NODE_LIMIT, sizeof(CallNode));
    tree->count = 1;
}

static bool is_same_frame(SampledFrame a, SampledFrame b) {
    return a.function == b.function && a.pc == b.pc;
}

/* The child moves to the front, so the hot ones are found soonest. */
static uint32_t child_of(CallTree *tree, uint32_t parent, SampledFrame frame) {
    CallNode *nodes = tree->nodes;
    uint32_t *link = &nodes[parent].first_child;
    while (*link && !is_same_frame(nodes[*link].frame, frame))
        link = &nodes[*link].next_sibling;
    uint32_t child = *link;
    if (child) {
        *link = nodes[child].next_sibling;
    } else if (tree->count < NODE_LIMIT) {
        child = tree->count++;
        nodes[child] = (CallNode){.frame = frame, .parent = parent};
    } else {
        return parent;
    }
    nodes[child].next_sibling = nodes[parent].first_child;
    return nodes[parent].first_child = child;
}

static uint32_t node_of(CallTree *tree, const SampledStack *stack) {
    if (tree->count >= NODE_LIMIT_FOR_STACKS && stack->depth > 0)
        return child_of(tree, child_of(tree, 0, SAMPLED_LABEL_FRAME("(too many stacks)")),
                        stack->frames[0]);
    uint32_t node = 0;
    for (unsigned level = 0; level < stack->depth; level++) {
        SampledFrame frame = stack->frames[stack->depth - 1 - level];
        if (level >= tree->last_depth || !is_same_frame(tree->last[level].frame, frame)) {
            tree->last[level].frame = frame;
            tree->last[level].node = child_of(tree, node, frame);
            tree->last_depth = level + 1;
        }
        node = tree->last[level].node;
    }
    return node;
}

void call_tree_add(CallTree *tree, const SampledStack *stack, uint32_t samples) {
    tree->nodes[node_of(tree, stack)].samples[stack->activity] += samples;
}
