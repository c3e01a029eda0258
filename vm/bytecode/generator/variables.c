/* The beginning and end of variables: their slots, cells, closing and debug information. */
#include "vm/bytecode/generator/generator.h"

/* Its scope starts at the next instruction. */
static uint32_t add_info(Generator *generator, const Variable *variable, unsigned slot) {
    const char *name = compilation_keep(generator->compilation, variable->name);
    uint32_t pc = generator->code.count;
    VECTOR_PUSH(generator->locals, (LocalInfo){name, pc, pc + 1, (uint16_t)slot});
    return generator->locals.count - 1;
}

/* What is closed must be a plain value, so a captured variable moves to a slot of its own. The slot
 * that it leaves goes by its name only for MARK_CLOSE, whose error needs it. */
static void split_closed(Generator *generator, Variable *variable, SourcePosition position) {
    add_info(generator, variable, variable->close_slot);
    emit_instruction(generator, OP_MARK_CLOSE, variable->close_slot, 0, position);
    variable->slot = (uint16_t)generator->depth;
    emit_instruction(generator, OP_GET_LOCAL, variable->close_slot, 0, position);
}

void variables_enter(Generator *generator, Variable *list, unsigned slot, SourcePosition position) {
    for (Variable *variable = list; variable && !variable->literal; variable = variable->next) {
        variable->slot = variable->close_slot = (uint16_t)slot++;
        if (variable->is_closed && variable->is_captured)
            split_closed(generator, variable, position);
    }
    for (Variable *variable = list; variable; variable = variable->next) {
        if (!variable->literal)
            variable->info = add_info(generator, variable, variable->slot);
        variable->depth_after = generator->depth;
        generator->innermost = variable;
    }
    for (const Variable *variable = list; variable; variable = variable->next) {
        if (variable->is_captured)
            emit_instruction(generator, OP_MAKE_CELL, variable->slot, 0, position);
        else if (variable->is_closed)
            emit_instruction(generator, OP_MARK_CLOSE, variable->slot, 0, position);
    }
}

void variables_close(Generator *generator, const Variable *outer, unsigned flags,
                     SourcePosition position) {
    for (const Variable *variable = generator->innermost; variable != outer;
         variable = variable->outer)
        if (variable->is_closed)
            emit_instruction(generator, OP_CLOSE, variable->close_slot, 0, position)->flags =
                (uint8_t)flags;
}

bool variables_need_closing(const Generator *generator) {
    for (const Variable *variable = generator->innermost; variable; variable = variable->outer)
        if (variable->is_closed)
            return true;
    return false;
}

void variables_jump_out(Generator *generator, const Variable *outer, Target target,
                        SourcePosition position) {
    unsigned depth = generator->depth;
    variables_close(generator, outer, 0, position);
    emit_pop_to(generator, variables_depth(outer));
    emit_jump(generator, OP_JUMP, target, 0, position);
    generator->depth = depth;
}

void variables_forget(Generator *generator, const Variable *outer) {
    for (; generator->innermost != outer; generator->innermost = generator->innermost->outer)
        if (!generator->innermost->literal)
            generator->locals.items[generator->innermost->info].end_pc = generator->code.count;
}

void variables_leave(Generator *generator, const Variable *outer, SourcePosition position) {
    variables_close(generator, outer, 0, position);
    variables_forget(generator, outer);
    emit_pop_to(generator, variables_depth(outer));
}
