/* What the table in opcodes.h says of each opcode, in the form that programs ask for. */
#include "vm/bytecode/opcodes.h"

const OpcodeInfo opcode_info[OPCODE_COUNT] = {
#define X(name, a, b, pops, pushes, site) {#name, OPERAND_##a, OPERAND_##b, SITE_##site},
    OPCODES(X)
#undef X
};

StackEffect instruction_effect(Instruction instruction) {
    unsigned a = instruction.a;
    unsigned results = instruction.b == RESULTS_OPEN ? 0 : instruction.b;
    switch (instruction.opcode) {
#define X(name, operand_a, operand_b, pops, pushes, site)                                          \
    case OP_##name: return (StackEffect){pops, pushes};
        OPCODES(X) // NOLINT(bugprone-branch-clone): many opcodes have the same effect
#undef X
    default: return (StackEffect){0, 0};
    }
}

unsigned instruction_pops(Instruction instruction) {
    return instruction_effect(instruction).pops;
}

unsigned instruction_pushes(Instruction instruction) {
    return instruction_effect(instruction).pushes;
}

unsigned instruction_depth_at_target(Instruction jump, unsigned depth) {
    if (jump.opcode == OP_AND || jump.opcode == OP_OR)
        return depth;
    if (jump.opcode == OP_ITERATE_TEST)
        return depth - jump.a;
    StackEffect effect = instruction_effect(jump);
    return depth - effect.pops + effect.pushes;
}

Metamethod opcode_metamethod(Opcode opcode) {
    switch (opcode) {
    case OP_GET_GLOBAL:
    case OP_GET_FIELD:
    case OP_GET_INDEX:
    case OP_GET_METHOD: return META_INDEX;
    case OP_SET_GLOBAL:
    case OP_SET_FIELD:
    case OP_SET_INDEX: return META_NEWINDEX;
    case OP_ADD ... OP_BNOT: return META_ADD + (opcode - OP_ADD);
    case OP_LENGTH: return META_LEN;
    case OP_CONCAT: return META_CONCAT;
    case OP_EQUAL:
    case OP_NOT_EQUAL: return META_EQ;
    case OP_LESS:
    case OP_GREATER: return META_LT;
    case OP_LESS_EQUAL:
    case OP_GREATER_EQUAL: return META_LE;
    case OP_CLOSE: return META_CLOSE;
    default: return META_COUNT;
    }
}
