/* Drops the nodes that no effect, branch or exit depends on.
 *
 * A store into a new object counts only if something else uses that object, so an object that is
 * only ever written to goes away with its stores. That is so even if exits refer to it: they then
 * keep the values of its fields instead, and deoptimization makes the object. This is the escape
 * analysis. */
#include "jit/ir/ir.h"

#include <stdlib.h>

typedef VECTOR(Node *) Worklist;

/* An exit has to know which stores have happened. It does if they are all in the object's block. */
static void find_sinkable(const Graph *graph) {
    unsigned count = 0;
    for (const Block *block = graph->first; block; block = block->next) {
        for (Node *node = block->first; node; node = node->next) {
            node->may_sink = node->kind == NODE_ALLOCATE;
            if (node->kind != NODE_STORE || !node->inputs[0]->may_sink)
                continue;
            Node *object = node->inputs[0];
            object->may_sink =
                object->block == block && node->input_count == 2 && ++count <= SUNK_STORE_LIMIT;
            Node **end = &object->next_store;
            while (*end)
                end = &(*end)->next_store;
            *end = node;
        }
    }
}

static void keep(Worklist *work, Node *node) {
    if (node && !node->is_live) {
        node->is_live = true;
        VECTOR_PUSH(*work, node);
    }
}

static void keep_for_exit(Worklist *work, const Exit *exit, Node *node) {
    /* Uncounted values lie where the fields would be put. */
    if (!node || !node->may_sink || exit->state->open == OPEN_UNCOUNTED) {
        keep(work, node);
    } else if (node->last_exit != exit) {
        node->last_exit = exit;
        for (Node *store = node->next_store; store && store->id < exit->next_node;
             store = store->next_store)
            keep_for_exit(work, exit, stored_value(store));
    }
}

static void keep_state(Worklist *work, const Exit *exit) {
    for (int i = FRAME_FUNCTION; i < exit->state->top; i++)
        if (!exit->state->slots[i].in_frame)
            keep_for_exit(work, exit, exit->state->slots[i].value);
}

static void keep_operands(Worklist *work) {
    while (work->count) {
        const Node *node = work->items[--work->count];
        for (uint32_t i = 0; i < node->input_count; i++)
            keep(work, node->inputs[i]);
        if (node->kind == NODE_GUARD)
            keep_state(work, node->exit);
    }
}

static bool is_needed(const Node *node) {
    bool writes_object = node->kind == NODE_STORE || node->kind == NODE_BARRIER;
    if (writes_object && node->inputs[0]->kind == NODE_ALLOCATE)
        return node->inputs[0]->is_live;
    /* `repeat local t = {} until finalized` makes garbage on purpose, and would never end without.
     */
    if (node->kind == NODE_ALLOCATE && node->kinds != KINDS(KIND_CELL) &&
        node->representation == REP_VALUE)
        return !node->is_read && node->block->loop && !node->block->loop->is_counted;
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
            keep_state(work, block->exit);
    }
    bool found = work->count > 0;
    keep_operands(work);
    return found;
}

void graph_remove_dead_code(Graph *graph) {
    find_sinkable(graph);
    Worklist work = {0};
    while (keep_needed(graph, &work)) {
    }
    free(work.items);

    for (Block *block = graph->first; block; block = block->next) {
        Node *node = block->first;
        block->first = block->last = NULL;
        while (node) {
            Node *next = node->next;
            SlotSource source;
            if (node->is_live)
                block_append(block, node);
            else if (node->kind == NODE_STORE && node->inputs[0]->last_exit &&
                     !node_as_source(stored_value(node), &source))
                graph->frame_size++;
            node = next;
        }
    }
}
