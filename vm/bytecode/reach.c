/* Whether code can get at debug.getlocal or debug.setlocal. Compiled code keeps its numbers in
 * registers until some code can, so this has to be known before they are called. */
#include "vm/bytecode/prototype.h"

#include <string.h>

static bool is_text(const Constant *constant, const char *text) {
    return constant->kind == CONSTANT_STRING && strcmp(constant->bytes, text) == 0;
}

/* Whether the instruction `distance` before `pc` has that key or constant. */
static bool names(const Prototype *prototype, uint32_t pc, uint32_t distance, const char *text) {
    if (pc < distance)
        return false;
    Instruction instruction = prototype->code[pc - distance];
    Operand operand = opcode_info[instruction.opcode].b;
    return (operand == OPERAND_KEY || operand == OPERAND_CONSTANT) &&
           is_text(&prototype->constants[instruction.b], text);
}

static bool pushes_debug_library(const Prototype *prototype, uint32_t pc) {
    switch (prototype->code[pc].opcode) {
    case OP_GET_GLOBAL: return names(prototype, pc, 0, "debug");
    case OP_GET_FIELD:
        return names(prototype, pc, 0, "debug") &&
               (names(prototype, pc, 1, "_G") || names(prototype, pc, 1, "loaded"));
    case OP_CALL:
    case OP_TAIL_CALL: /* require, link, "debug" */
        return names(prototype, pc, 1, "debug") && names(prototype, pc, 3, "require");
    default: return false;
    }
}

/* These take a field whose name is a constant, or only test the value. */
static bool lets_escape(Opcode opcode) {
    return opcode != OP_GET_FIELD && opcode != OP_JUMP_IF_FALSE && opcode != OP_JUMP_IF_TRUE &&
           opcode != OP_AND && opcode != OP_NOT;
}

bool prototype_can_reach_locals(const Prototype *prototype) {
    bool names_library = false;
    for (uint32_t i = 0; i < prototype->constant_count; i++) {
        const Constant *constant = &prototype->constants[i];
        if (is_text(constant, "getlocal") || is_text(constant, "setlocal"))
            return true;
        names_library |= is_text(constant, "debug");
    }
    for (uint32_t pc = 0; names_library && pc + 1 < prototype->length; pc++)
        if (pushes_debug_library(prototype, pc) && lets_escape(prototype->code[pc + 1].opcode))
            return true;
    for (uint32_t i = 0; i < prototype->child_count; i++)
        if (prototype_can_reach_locals(prototype->children[i]))
            return true;
    return false;
}
