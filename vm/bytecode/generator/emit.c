/* Appends instructions, and keeps track of the stack's depth and of jump targets. */
#include "vm/bytecode/generator/generator.h"

void generator_reserve(Generator *generator, unsigned slots, SourcePosition position) {
    if (generator->depth + slots > generator->frame_size)
        generator->frame_size = generator->depth + slots;
    if (generator->frame_size > PROTOTYPE_SLOT_LIMIT && generator->compilation->overflow_line == 0)
        generator->compilation->overflow_line = position.line;
}

Instruction *emit_instruction(Generator *generator, Opcode opcode, unsigned a, uint32_t b,
                              SourcePosition position) {
    Instruction instruction = {.opcode = (uint8_t)opcode, .a = (uint16_t)a, .b = b};
    VECTOR_PUSH(generator->code, instruction);
    VECTOR_PUSH(generator->positions, position);
    VECTOR_PUSH(generator->depths, (uint16_t)generator->depth);
    StackEffect effect = instruction_effect(instruction);
    generator->depth += effect.pushes - effect.pops;
    generator_reserve(generator, 0, position);
    return &generator->code.items[generator->code.count - 1];
}

void emit_pop_to(Generator *generator, unsigned depth) {
    if (generator->depth > depth)
        emit_instruction(generator, OP_POP, generator->depth - depth, 0, POSITION_OF_NEXT);
}

void emit_jump(Generator *generator, Opcode opcode, Target target, unsigned flags,
               SourcePosition position) {
    emit_instruction(generator, opcode, 0, target, position)->flags = (uint8_t)flags;
}

Target target_new(Generator *generator) {
    VECTOR_PUSH(generator->target_pcs, TARGET_UNPLACED);
    return generator->target_pcs.count;
}

void target_place(Generator *generator, Target target) {
    generator->target_pcs.items[target - 1] = generator->code.count;
}

bool target_is_placed(const Generator *generator, Target target) {
    return generator->target_pcs.items[target - 1] != TARGET_UNPLACED;
}

Target target_of_label(Generator *generator, Label *label) {
    if (label->target == 0)
        label->target = target_new(generator);
    return label->target;
}
