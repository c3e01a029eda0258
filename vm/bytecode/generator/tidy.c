/* Turns what the generator emitted into finished code, in a few linear passes. Reachability is
 * decided here and not while emitting, because a later goto can bring dead code back to life. */
#include "vm/bytecode/generator/generator.h"

#include <stdlib.h>

static bool is_forward_jump(const Instruction *code, uint32_t pc) {
    return code[pc].opcode == OP_JUMP && code[pc].b > pc;
}

/* A forward jump to a forward JUMP takes over its target, which is final by then. A loop keeps its
 * one back edge. */
static void resolve_targets(Generator *generator) {
    Instruction *code = generator->code.items;
    for (uint32_t pc = generator->code.count; pc-- > 0;) {
        if (!instruction_jumps(code[pc]))
            continue;
        uint32_t target = generator->target_pcs.items[code[pc].b - 1];
        code[pc].b = target > pc && is_forward_jump(code, target) ? code[target].b : target;
    }
}

static void mark_reachable(const Instruction *code, bool *kept) {
    VECTOR(uint32_t) starts = {0};
    VECTOR_PUSH(starts, 0);
    while (starts.count > 0) {
        for (uint32_t pc = starts.items[--starts.count]; !kept[pc]; pc++) {
            kept[pc] = true;
            if (instruction_jumps(code[pc]))
                VECTOR_PUSH(starts, code[pc].b);
            if (!instruction_falls_through(code[pc]))
                break;
        }
    }
    free(starts.items);
}

/* Drops each JUMP over nothing, and fills in POSITION_OF_NEXT. Returns how many instructions stay.
 */
static uint32_t join_neighbours(Generator *generator, bool *kept) {
    const Instruction *code = generator->code.items;
    SourcePosition *positions = generator->positions.items;
    uint32_t next = generator->code.count;
    uint32_t count = 0;
    for (uint32_t pc = generator->code.count; pc-- > 0;) {
        if (code[pc].opcode == OP_JUMP && code[pc].b == next)
            kept[pc] = false;
        if (!kept[pc])
            continue;
        if (positions[pc].line == 0)
            positions[pc] = positions[next];
        next = pc;
        count++;
    }
    return count;
}

static void compact(Generator *generator, const bool *kept) {
    Instruction *code = generator->code.items;
    uint32_t *new_pc = memory_zeroed(generator->code.count + 1, sizeof *new_pc);
    for (uint32_t pc = 0; pc < generator->code.count; pc++)
        new_pc[pc + 1] = new_pc[pc] + kept[pc];
    for (uint32_t pc = 0; pc < generator->code.count; pc++) {
        if (!kept[pc])
            continue;
        if (instruction_jumps(code[pc]))
            code[pc].b = new_pc[code[pc].b];
        code[new_pc[pc]] = code[pc];
        generator->positions.items[new_pc[pc]] = generator->positions.items[pc];
        generator->depths.items[new_pc[pc]] = generator->depths.items[pc];
    }
    for (uint32_t i = 0; i < generator->locals.count; i++) {
        LocalInfo *local = &generator->locals.items[i];
        local->first_pc = new_pc[local->first_pc];
        local->end_pc = new_pc[local->end_pc];
    }
    generator->code.count = new_pc[generator->code.count];
    generator->positions.count = generator->depths.count = generator->code.count;
    free(new_pc);
}

void generator_tidy(Generator *generator) {
    bool *kept = memory_zeroed(generator->code.count, sizeof *kept);
    resolve_targets(generator);
    mark_reachable(generator->code.items, kept);
    if (join_neighbours(generator, kept) < generator->code.count)
        compact(generator, kept);
    free(kept);
}
