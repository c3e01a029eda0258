/* Builds the control-flow graph. Nothing here recurses, since generated functions can have hundreds
 * of thousands of blocks. */
#include "profiler/flow.h"

static uint32_t *new_numbers(Arena *arena, size_t count) {
    return arena_allocate(arena, count * sizeof(uint32_t));
}

/* By pc: where the block that starts there ends, or 0 if none does. */
static uint32_t *find_block_ends(const Prototype *prototype, Arena *scratch) {
    uint32_t *ends = new_numbers(scratch, (size_t)prototype->length + 1);
    ends[0] = 1;
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        Instruction instruction = prototype->code[pc];
        if (instruction_jumps(instruction))
            ends[instruction.b] = 1;
        if (instruction_jumps(instruction) || !instruction_falls_through(instruction))
            ends[pc + 1] = 1;
    }
    uint32_t end = prototype->length;
    for (uint32_t pc = prototype->length; pc-- > 0;) {
        if (ends[pc]) {
            ends[pc] = end;
            end = pc;
        }
    }
    return ends;
}

/* Where a block that ends at `end_pc` goes on `side`, or NO_BLOCK. */
static uint32_t successor_pc(const Prototype *prototype, uint32_t end_pc, int side) {
    Instruction last = prototype->code[end_pc - 1];
    if (side == BRANCH_JUMPED)
        return instruction_jumps(last) ? last.b : NO_BLOCK;
    return instruction_falls_through(last) ? end_pc : NO_BLOCK;
}

/* Lists the blocks' first instructions in postorder, and returns their number. Jumps are followed
 * first, which keeps the reverse of that order close to the source's. */
static uint32_t walk_depth_first(const Prototype *prototype, const uint32_t *ends,
                                 uint32_t *postorder, Arena *scratch) {
    bool *seen = arena_allocate(scratch, prototype->length);
    uint32_t *path = new_numbers(scratch, prototype->length);
    uint32_t depth = 0;
    uint32_t count = 0;
    path[depth++] = 0;
    seen[0] = true;
    while (depth > 0) {
        uint32_t end_pc = ends[path[depth - 1]];
        uint32_t next = successor_pc(prototype, end_pc, BRANCH_JUMPED);
        if (next == NO_BLOCK || seen[next])
            next = successor_pc(prototype, end_pc, BRANCH_FELL);
        if (next == NO_BLOCK || seen[next]) {
            postorder[count++] = path[--depth];
        } else {
            seen[next] = true;
            path[depth++] = next;
        }
    }
    return count;
}

static void find_blocks(FlowGraph *graph, const Prototype *prototype, Arena *scratch) {
    const uint32_t *ends = find_block_ends(prototype, scratch);
    uint32_t *postorder = new_numbers(scratch, prototype->length);
    graph->count = walk_depth_first(prototype, ends, postorder, scratch);
    graph->blocks = arena_allocate(&graph->arena, graph->count * sizeof *graph->blocks);
    graph->block_of = new_numbers(&graph->arena, prototype->length);
    for (uint32_t index = 0; index < graph->count; index++) {
        uint32_t first_pc = postorder[graph->count - 1 - index];
        graph->blocks[index] = (FlowBlock){.first_pc = first_pc,
                                           .end_pc = ends[first_pc],
                                           .dominator = NO_BLOCK,
                                           .enclosing = NO_BLOCK,
                                           .tree_size = 1};
        for (uint32_t pc = first_pc; pc < ends[first_pc]; pc++)
            graph->block_of[pc] = index;
    }
}

static void connect_blocks(FlowGraph *graph, const Prototype *prototype, Arena *scratch) {
    uint32_t *edges_into = new_numbers(scratch, graph->count);
    for (uint32_t index = 0; index < graph->count; index++) {
        FlowBlock *block = &graph->blocks[index];
        for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++) {
            uint32_t pc = successor_pc(prototype, block->end_pc, side);
            block->successors[side] = pc == NO_BLOCK ? NO_BLOCK : graph->block_of[pc];
            if (pc != NO_BLOCK)
                edges_into[block->successors[side]]++;
        }
    }
    for (uint32_t index = 0; index < graph->count; index++)
        graph->blocks[index].predecessors = new_numbers(&graph->arena, edges_into[index]);
    for (uint32_t index = graph->count; index-- > 0;) {
        const uint32_t *successors = graph->blocks[index].successors;
        int sides = successors[BRANCH_FELL] == successors[BRANCH_JUMPED] ? 1 : 2;
        for (int side = 0; side < sides; side++) {
            if (successors[side] == NO_BLOCK)
                continue;
            FlowBlock *target = &graph->blocks[successors[side]];
            target->predecessors[target->predecessor_count++] = index;
        }
    }
}

static uint32_t common_dominator(const FlowGraph *graph, uint32_t a, uint32_t b) {
    while (a != b) {
        if (a > b)
            a = graph->blocks[a].dominator;
        else
            b = graph->blocks[b].dominator;
    }
    return a;
}

/* Cooper, Harvey and Kennedy's iteration. One round settles a graph without irreducible cycles. As
 * predecessors come highest first, the join of a long elseif chain climbs that chain only once. */
static void find_dominators(FlowGraph *graph) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t index = 1; index < graph->count; index++) {
            FlowBlock *block = &graph->blocks[index];
            uint32_t nearest = NO_BLOCK;
            for (uint32_t i = 0; i < block->predecessor_count; i++) {
                uint32_t from = block->predecessors[i];
                if (from == 0 || graph->blocks[from].dominator != NO_BLOCK)
                    nearest = nearest == NO_BLOCK ? from : common_dominator(graph, nearest, from);
            }
            changed |= nearest != block->dominator;
            block->dominator = nearest;
        }
    }
}

static void number_dominator_tree(FlowGraph *graph, Arena *scratch) {
    for (uint32_t index = graph->count - 1; index > 0; index--)
        graph->blocks[graph->blocks[index].dominator].tree_size += graph->blocks[index].tree_size;
    uint32_t *descendants_placed = new_numbers(scratch, graph->count);
    for (uint32_t index = 1; index < graph->count; index++) {
        FlowBlock *block = &graph->blocks[index];
        block->tree_position = graph->blocks[block->dominator].tree_position + 1 +
                               descendants_placed[block->dominator];
        descendants_placed[block->dominator] += block->tree_size;
    }
}

/* Union-find: the header of the outermost loop found so far around `block`, or the block itself. */
static uint32_t find_outermost(uint32_t *outer, uint32_t block) {
    while (outer[block] != block) {
        outer[block] = outer[outer[block]];
        block = outer[block];
    }
    return block;
}

/* Walks backward from the back edges to their header. Inner loops come first and then count as one
 * block, so each edge is followed at most twice. */
static void find_loops(FlowGraph *graph, Arena *scratch) {
    uint32_t *outer = new_numbers(scratch, graph->count);
    uint32_t *pending = new_numbers(scratch, graph->count);
    for (uint32_t index = 0; index < graph->count; index++)
        outer[index] = index;
    for (uint32_t header = graph->count; header-- > 0;) {
        uint32_t pending_count = 0;
        pending[pending_count++] = header;
        while (pending_count > 0) {
            const FlowBlock *block = &graph->blocks[pending[--pending_count]];
            for (uint32_t i = 0; i < block->predecessor_count; i++) {
                if (!flow_dominates(graph, header, block->predecessors[i]))
                    continue;
                graph->blocks[header].is_loop_header = true;
                uint32_t member = find_outermost(outer, block->predecessors[i]);
                if (member != header) {
                    outer[member] = graph->blocks[member].enclosing = header;
                    pending[pending_count++] = member;
                }
            }
        }
    }
}

FlowGraph flow_build(const Prototype *prototype) {
    FlowGraph graph = {0};
    Arena scratch = {0};
    find_blocks(&graph, prototype, &scratch);
    connect_blocks(&graph, prototype, &scratch);
    find_dominators(&graph);
    number_dominator_tree(&graph, &scratch);
    find_loops(&graph, &scratch);
    arena_release(&scratch);
    return graph;
}

void flow_free(FlowGraph *graph) {
    arena_release(&graph->arena);
}
