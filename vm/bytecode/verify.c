/* The verifier's first half: the rules that can be checked by looking at one instruction and its
 * neighbours. Most follow from the table in opcodes.h. Each check returns the broken rule or NULL.
 */
#include "vm/bytecode/verify.h"

#include "vm/object/string.h"

#include <math.h>

enum { BRANCH_FLAGS = FLAG_LOOP | FLAG_LOGIC | FLAG_HOLDS_ON_JUMP };

static bool is_key(const Prototype *prototype, uint32_t index) {
    return index < prototype->constant_count &&
           prototype->constants[index].kind == CONSTANT_STRING &&
           prototype->constants[index].length <= STRING_SHORT_LIMIT;
}

static bool same_key(const Constant *a, const Constant *b) {
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

static bool is_valid_template(const Prototype *prototype, const TableTemplate *template) {
    if (template->count > TEMPLATE_ITEM_LIMIT || template->expected_fields > TEMPLATE_ITEM_LIMIT)
        return false;
    const Constant *keys[TEMPLATE_ITEM_LIMIT];
    unsigned key_count = 0;
    for (unsigned i = 0; i < template->count; i++) {
        if (template->keys[i] == TEMPLATE_POSITIONAL)
            continue;
        if (!is_key(prototype, template->keys[i]))
            return false;
        keys[key_count] = &prototype->constants[template->keys[i]];
        for (unsigned earlier = 0; earlier < key_count; earlier++)
            if (same_key(keys[earlier], keys[key_count]))
                return false;
        key_count++;
    }
    return key_count <= template->expected_fields;
}

static bool is_valid_local(const Prototype *prototype, const LocalInfo *local) {
    if (local->first_pc > local->end_pc || local->end_pc > prototype->length)
        return false;
    return local->first_pc == local->end_pc || local->slot < prototype->depths[local->first_pc];
}

static const char *check_tables(const Prototype *prototype) {
    if (prototype->length == 0 || prototype->depths[0] != prototype->parameter_count)
        return "code does not start with the parameters";
    if (prototype->frame_size > PROTOTYPE_SLOT_LIMIT || prototype->upvalue_count > UINT8_MAX)
        return "too many slots or upvalues";
    for (uint32_t i = 0; i < prototype->constant_count; i++)
        if (prototype->constants[i].kind == CONSTANT_FLOAT && isnan(prototype->constants[i].number))
            return "constant is NaN";
    for (uint32_t i = 0; i < prototype->template_count; i++)
        if (!is_valid_template(prototype, &prototype->templates[i]))
            return "bad table template";
    for (uint32_t i = 0; i < prototype->local_count; i++)
        if (!is_valid_local(prototype, &prototype->locals[i]))
            return "bad scope of a local";
    return NULL;
}

/* `slots` is the number that the instruction leaves untouched on the stack. */
static bool is_valid_operand(const Prototype *prototype, Operand kind, uint32_t operand,
                             unsigned slots) {
    switch (kind) {
    case OPERAND_NONE: return operand == 0;
    case OPERAND_COUNT: return true;
    case OPERAND_RESULTS: return operand == RESULTS_OPEN || operand <= PROTOTYPE_SLOT_LIMIT;
    case OPERAND_SLOT: return operand < slots;
    case OPERAND_UPVALUE: return operand < prototype->upvalue_count;
    case OPERAND_CONSTANT: return operand < prototype->constant_count;
    case OPERAND_KEY: return is_key(prototype, operand);
    case OPERAND_TEMPLATE: return operand < prototype->template_count;
    case OPERAND_CHILD: return operand < prototype->child_count;
    case OPERAND_TARGET: return operand < prototype->length;
    }
    return false;
}

static unsigned allowed_flags(Opcode opcode) {
    switch (opcode) {
    case OP_INIT_LIST:
    case OP_CLOSE:
    case OP_CALL:
    case OP_TAIL_CALL:
    case OP_RETURN: return FLAG_OPEN;
    default: return opcode_info[opcode].site == SITE_BRANCH ? BRANCH_FLAGS : 0;
    }
}

/* What the table cannot say about an opcode's operands. */
static bool fits_opcode(const Prototype *prototype, Instruction instruction, unsigned depth) {
    switch (instruction.opcode) {
    case OP_NIL:
    case OP_POP: return instruction.a > 0;
    case OP_CONCAT: return instruction.a > 1;
    case OP_SET_UPVALUE: return !prototype->upvalues[instruction.a].is_immutable;
    case OP_NEW_TABLE: return instruction.a == prototype->templates[instruction.b].count;
    case OP_INIT_LIST:
        /* Each item before these took an instruction. */
        return depth > instruction.a && instruction.b > 0 && instruction.b <= prototype->length;
    case OP_ITERATE_CALL:
        return instruction.a > 0 && depth + ITERATE_CALL_SLOTS <= prototype->frame_size;
    case OP_VARARG: return prototype->is_vararg;
    case OP_TAIL_CALL: return instruction.b == RESULTS_OPEN;
    default: return true;
    }
}

static const char *check_operands(const Prototype *prototype, uint32_t pc) {
    Instruction instruction = prototype->code[pc];
    if (instruction.opcode >= OPCODE_COUNT)
        return "unknown opcode";
    if (instruction.flags & ~allowed_flags(instruction.opcode))
        return "bad flags";
    unsigned depth = prototype->depths[pc];
    StackEffect effect = instruction_effect(instruction);
    if (effect.pops > depth)
        return "stack underflow";
    const OpcodeInfo *info = &opcode_info[instruction.opcode];
    if (!is_valid_operand(prototype, info->a, instruction.a, depth - effect.pops) ||
        !is_valid_operand(prototype, info->b, instruction.b, depth - effect.pops) ||
        !fits_opcode(prototype, instruction, depth))
        return "operand out of range";
    if (depth > prototype->frame_size ||
        depth - effect.pops + effect.pushes > prototype->frame_size)
        return "frame is too small";
    return NULL;
}

static bool leaves_open_values(Instruction instruction) {
    if (instruction.opcode == OP_CLOSE)
        return instruction.flags & FLAG_OPEN;
    return opcode_info[instruction.opcode].b == OPERAND_RESULTS && instruction.b == RESULTS_OPEN;
}

/* Whether an instruction makes sense only straight after a certain other one. */
static bool needs_predecessor(Instruction instruction) {
    return instruction.flags & FLAG_OPEN || instruction.opcode == OP_FOR_ENTER ||
           instruction.opcode == OP_ITERATE_TEST;
}

static bool can_follow(Instruction first, Instruction second, unsigned depth_between) {
    switch (first.opcode) {
    case OP_FOR_PREPARE: return second.opcode == OP_FOR_ENTER;
    case OP_ITERATE_PREPARE:
        return second.opcode == OP_MARK_CLOSE && second.a + 2U == depth_between;
    case OP_ITERATE_CALL: return second.opcode == OP_ITERATE_TEST && second.a == first.a;
    case OP_TAIL_CALL: return second.opcode == OP_RETURN && second.flags && second.a == 0;
    default:
        return leaves_open_values(first) ? second.flags & FLAG_OPEN : !needs_predecessor(second);
    }
}

static const char *check_jump(const Prototype *prototype, uint32_t pc) {
    Instruction jump = prototype->code[pc];
    if (jump.opcode != OP_JUMP && (jump.b <= pc) != (jump.opcode == OP_FOR_LOOP))
        return "jump in the wrong direction";
    if (needs_predecessor(prototype->code[jump.b]))
        return "jump into a sequence";
    if (prototype->depths[jump.b] != instruction_depth_at_target(jump, prototype->depths[pc]))
        return "depths disagree at a jump";
    return NULL;
}

static const char *check_successors(const Prototype *prototype, uint32_t pc) {
    Instruction instruction = prototype->code[pc];
    if (pc == 0 && needs_predecessor(instruction))
        return "broken sequence";
    if (pc + 1 < prototype->length &&
        !can_follow(instruction, prototype->code[pc + 1], prototype->depths[pc + 1]))
        return "broken sequence";
    if (instruction_falls_through(instruction)) {
        StackEffect effect = instruction_effect(instruction);
        if (pc + 1 == prototype->length)
            return "code runs off its end";
        if (prototype->depths[pc + 1] != prototype->depths[pc] - effect.pops + effect.pushes)
            return "depths disagree";
    }
    return instruction_jumps(instruction) ? check_jump(prototype, pc) : NULL;
}

Violation prototype_verify(const Prototype *prototype) {
    Violation violation = {check_tables(prototype), prototype, 0};
    for (uint32_t pc = 0; pc < prototype->length && !violation.rule; pc++) {
        const char *rule = check_operands(prototype, pc);
        violation = (Violation){rule ? rule : check_successors(prototype, pc), prototype, pc};
    }
    if (!violation.rule)
        violation = prototype_verify_slots(prototype);
    for (uint32_t i = 0; i < prototype->child_count && !violation.rule; i++)
        violation = prototype_verify(prototype->children[i]);
    return violation;
}
