/* What each function and instruction has expanded to, from the positions of a graph's live nodes.
 */
#include "jit/account/events.h"

#include <inttypes.h>
#include <stdlib.h>

typedef uint32_t Sizes[SIZE_WITH_CALLEES];

typedef struct Expansion {
    Account *account;
    const Graph *graph;
    const Position *positions;
    Words tree; /* the place of its rows */
} Expansion;

static const Prototype *prototype_at(const Expansion *expansion, Position position) {
    return ((const Routine *)manifest_pointer(&expansion->graph->manifest, position.routine))
        ->prototype;
}

static void add_sizes(Account *account, RowKey key, const Sizes sizes) {
    for (unsigned column = 0; column < SIZE_WITH_CALLEES; column++)
        account_add(account, key, column, sizes[column]);
}

/* Adds nodes to the copy of a function that the position is in, and to all around it. Returns the
 * copy's chain, for the caller to free. */
static char *add_to_chain(const Expansion *expansion, Position position, uint32_t nodes) {
    char *chain = NULL;
    Words label = expansion->tree;
    if (position.caller == NO_POSITION) {
        chain = memory_copy_text("");
    } else {
        Position call = expansion->positions[position.caller];
        SourcePosition at = prototype_at(expansion, call)->positions[call.pc];
        label = words_for_unit(prototype_at(expansion, position), WHOLE_FUNCTION);
        words_add(&label, " at line %" PRIu32, at.line);
        char *outer = add_to_chain(expansion, call, nodes);
        chain = source_message("%s" CHAIN_MARK "%10" PRIu32 "%10" PRIu32 "%s", outer, at.line,
                               at.column, label.text);
        free(outer);
    }
    RowKey key = {SHEET_TREES, expansion->tree.text, .subject = chain};
    account_add(expansion->account, key, SIZE_WITH_CALLEES, nodes);
    account_remark(expansion->account, key, label.text);
    return chain;
}

static void add_position(const Expansion *expansion, Position position, const Sizes sizes) {
    const Prototype *prototype = prototype_at(expansion, position);
    char *chain = add_to_chain(expansion, position, sizes[SIZE_NODES]);
    add_sizes(expansion->account, (RowKey){SHEET_TREES, expansion->tree.text, .subject = chain},
              sizes);
    free(chain);
    add_sizes(expansion->account,
              (RowKey){SHEET_FUNCTIONS, .place = words_for_unit(prototype, WHOLE_FUNCTION).text},
              sizes);
    add_sizes(
        expansion->account,
        (RowKey){SHEET_OPCODES, .place = opcode_info[prototype->code[position.pc].opcode].name},
        sizes);
}

static void count_node(const Node *node, Sizes *by_position, uint32_t *by_kind) {
    if (node->kind == NODE_TALLY)
        return;
    uint32_t *sizes = by_position[node->position];
    by_kind[node->kind]++;
    sizes[SIZE_NODES]++;
    sizes[SIZE_GUARDS] += node->kind == NODE_GUARD;
    sizes[SIZE_CALLS] += node->kind == NODE_CALL;
    sizes[SIZE_ALLOCATIONS] += node->kind == NODE_ALLOCATE;
}

void expansion_add(const JitOptions *options, const Graph *graph, const Unit *unit) {
    Sizes *by_position = memory_zeroed(unit->positions.count, sizeof *by_position);
    uint32_t by_kind[NODE_TALLY] = {0};
    for (const Block *block = graph->first; block; block = block->next) {
        for (const Node *node = block->first; node; node = node->next)
            count_node(node, by_position, by_kind);
        if (block->ending == END_TAIL_CALL)
            count_node(block->value, by_position, by_kind);
    }
    Words place = words_for_unit(graph->prototype, graph->header);
    for (NodeKind kind = 0; kind < NODE_TALLY; kind++) {
        unit->notes->node_count += by_kind[kind];
        if (by_kind[kind])
            account_add(options->account,
                        (RowKey){SHEET_NODES, place.text, node_kind_name(kind), unit->code.name}, 0,
                        by_kind[kind]);
    }

    Expansion expansion = {options->account, graph, unit->positions.items, place};
    words_add(&expansion.tree, ", as %s", unit->code.name);
    for (uint32_t i = 0; (options->report & REPORT_EXPANSION) && i < unit->positions.count; i++)
        if (by_position[i][SIZE_NODES])
            add_position(&expansion, unit->positions.items[i], by_position[i]);
    free(by_position);
}
