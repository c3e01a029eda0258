/* Drops the nodes that no effect, branch or exit depends on.
 *
 * A store into a new object counts only if something else uses that object, so an object that is
 * only ever written to goes away with its stores. */
#include "jit/ir/ir.h"

#include <stdlib.h>

typedef VECTOR(Node *) Worklist;

static void keep(Worklist *work, Node *node) {
    if (node && !node->is_live) {
        node->is_live = true;
        VECTOR_PUSH(*work, node);
    }
}

static void keep_state(Worklist *work, const State *state) {
    for (int i = FRAME_FUNCTION; i < state->top; i++)
        if (!state->slots[i].in_frame)
            keep(work, state->slots[i].value);
}

static void keep_operands(Worklist *work) {
    while (work->count) {
        const Node *node = work->items[--work->count];
        for (uint32_t i = 0; i < node->input_count; i++)
            keep(work, node->inputs[i]);
        if (node->kind == NODE_GUARD)
            keep_state(work, node->exit->state);
    }
}

static bool is_needed(const Node *node) {
    bool writes_object = node->kind == NODE_STORE || node->kind == NODE_BARRIER;
    if (writes_object && node->inputs[0]->kind == NODE_ALLOCATE)
        return node->inputs[0]->is_live;
    return node->has_effect;
}

/* Returns whether it found anything new. */
static bool keep_needed(const Graph *graph, Worklist *work) {
    for (const Block *block = graph->first; block; block = block->next) {
        for (Node *node = block->first; node; node = node->next)
            if (is_needed(node))
                keep(work, node);
        keep(work, block->value);
        if (block->exit)
            keep_state(work, block->exit->state);
    }
    bool found = work->count > 0;
    keep_operands(work);
    return found;
}

void graph_remove_dead_code(Graph *graph) {
    Worklist work = {0};
    while (keep_needed(graph, &work)) {
    }
    free(work.items);

    for (Block *block = graph->first; block; block = block->next) {
        Node *node = block->first;
        block->first = block->last = NULL;
        while (node) {
            Node *next = node->next;
            if (node->is_live)
                block_append(block, node);
            node = next;
        }
    }
}
