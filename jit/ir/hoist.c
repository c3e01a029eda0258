/* Moves what a loop would compute the same way each time to its preheader.
 *
 * Guards move too, even from under a condition: they then fail before the loop starts, with the
 * loop's entry state. If one ever does, its site is marked, and the next compilation leaves it in
 * place. */
#include "jit/ir/ir.h"

/* What runs in fewer iterations than this is not worth a register throughout the loop. */
static const double MINIMUM_SHARE_OF_ITERATIONS = 0.2;

static bool can_move(const Node *node) {
    if (node->kind == NODE_GUARD)
        return node->exit->cause.may_be_hoisted;
    return !node->is_pinned && !node->has_effect && node->kind != NODE_PHI;
}

static bool is_invariant(const Node *node, const NaturalLoop *loop) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && loop_contains(loop, node->inputs[i]->block))
            return false;
    return !(node->proof && loop_contains(loop, node->proof->block)) &&
           !(node->memory && loop_contains(loop, node->memory->block));
}

/* Whether the loop reaches the block only on one side of a test that never changes within it. A
 * guard there may well fail whenever the test goes the other way. */
static bool is_under_invariant_test(const Block *block, const NaturalLoop *loop) {
    for (; block != loop->header; block = block->dominator) {
        const Block *fork = block->dominator;
        if (fork->ending == END_BRANCH && !loop_contains(loop, fork->value->block) &&
            (fork->successors[0] == block || fork->successors[1] == block))
            return true;
    }
    return false;
}

/* The outermost loop that the node should leave, or NULL. */
static const NaturalLoop *loop_to_leave(const Node *node) {
    const NaturalLoop *left = NULL;
    double frequency = node->frequency;
    for (const NaturalLoop *loop = node->block->loop; loop; loop = loop->outer) {
        if (frequency < loop->frequency * MINIMUM_SHARE_OF_ITERATIONS ||
            !is_invariant(node, loop) ||
            (node->kind == NODE_GUARD && is_under_invariant_test(node->block, loop)))
            break;
        left = loop;
        frequency = loop->outer ? loop->outer->frequency : 0;
    }
    return left;
}

void graph_hoist_invariants(Graph *graph) {
    for (Block *block = graph->first; block; block = block->next) {
        Node *node = block->first;
        block->first = block->last = NULL;
        while (node) {
            Node *next = node->next;
            const NaturalLoop *loop = can_move(node) ? loop_to_leave(node) : NULL;
            if (loop && node->kind == NODE_GUARD) {
                node->exit->state = loop->entry_state;
                node->exit->cause.was_hoisted = true;
                node->exit->cause.operand_count = 0;
            }
            block_append(loop ? loop->preheader : block, node);
            node = next;
        }
    }
}
