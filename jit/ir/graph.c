#include "jit/ir/ir.h"

#include "jit/account/notes.h"

#include <stdlib.h>

Node *graph_new_node(Graph *graph, const Node *model) {
    Node *node = arena_allocate(&graph->arena, sizeof *node);
    *node = *model;
    node->id = graph->node_count++;
    node->position = graph->position;
    node->inputs = arena_allocate(&graph->arena, model->input_count * sizeof(Node *));
    for (uint32_t i = 0; model->inputs && i < model->input_count; i++)
        node->inputs[i] = model->inputs[i];
    return node;
}

Block *graph_new_block(Graph *graph, Block *dominator, NaturalLoop *loop) {
    Block *block = arena_allocate(&graph->arena, sizeof *block);
    block->id = graph->block_count++;
    block->dominator = dominator;
    block->dominator_depth = dominator ? dominator->dominator_depth + 1 : 0;
    block->loop = loop;
    *(graph->last ? &graph->last->next : &graph->first) = block;
    graph->last = block;
    return block;
}

void graph_release(Graph *graph) {
    arena_release(&graph->arena);
    manifest_release(&graph->manifest);
    free(graph->positions.items);
    notes_free(graph->notes);
    *graph = (Graph){0};
}

void block_append(Block *block, Node *node) {
    node->block = block;
    node->next = NULL;
    *(block->last ? &block->last->next : &block->first) = node;
    block->last = node;
}

bool block_dominates(const Block *dominator, const Block *block) {
    while (block->dominator_depth > dominator->dominator_depth)
        block = block->dominator;
    return block == dominator;
}

bool loop_contains(const NaturalLoop *loop, const Block *block) {
    for (const NaturalLoop *inner = block ? block->loop : NULL; inner; inner = inner->outer)
        if (inner == loop)
            return true;
    return false;
}

bool node_as_source(const Node *node, SlotSource *source) {
    uint64_t bits = (uint64_t)node->immediate;
    if (node->kind == NODE_LINK) {
        *source = (SlotSource){SLOT_LINKED, bits};
        return true;
    }
    if (!node_is_constant(node) || (node->representation == REP_WORD && !node_is_small(node)))
        return false;
    if (node->representation == REP_WORD)
        bits = value_from_small(node->immediate);
    else if (node->representation == REP_FLOAT)
        bits += VALUE_FLOAT_OFFSET;
    else if (node->representation == REP_BOOL)
        bits = value_from_boolean(bits);
    *source = (SlotSource){SLOT_IMMEDIATE, bits};
    return true;
}
