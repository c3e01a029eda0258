/* Finds the name of a value for an error message, from the bytecode alone: the instruction that put
 * it into its slot tells where it came from. The wording is lua5.4's. */
#include "vm/bytecode/prototype.h"

#include <string.h>

enum {
    /* The generator copies a value to a temporary and back, and no further. */
    COPY_LIMIT = 4,
    /* How far before its SET_LOCAL the lookup of a method with a long name has its LINK. */
    LONG_METHOD_SPAN = 5,
    /* Up to here, lua5.4 says of a constant key that it is an integer. */
    SMALL_INDEX_LIMIT = 255,
};

/* Where a value came from: a variable, or else an instruction. Both are NULL if that is unknown. */
typedef struct Origin {
    const char *local;
    const Instruction *maker;
    bool is_method; /* it was looked up by the sequence that stands in for GET_METHOD */
} Origin;

const char *prototype_local_name(const Prototype *prototype, uint32_t pc, unsigned slot) {
    for (uint32_t i = 0; i < prototype->local_count; i++) {
        const LocalInfo *local = &prototype->locals[i];
        if (local->slot == slot && local->first_pc <= pc && pc < local->end_pc)
            return local->name;
    }
    return NULL;
}

static bool writes_slot(const Prototype *prototype, uint32_t pc, unsigned slot) {
    Instruction instruction = prototype->code[pc];
    if (instruction.opcode == OP_SET_LOCAL || instruction.opcode == OP_SET_CELL)
        return instruction.a == slot;
    StackEffect effect = instruction_effect(instruction);
    unsigned first = prototype->depths[pc] - effect.pops;
    return slot >= first && slot < first + effect.pushes;
}

/* Moves `*pc` back to the last instruction that wrote the slot. False if control can bypass it. */
static bool find_writer(const Prototype *prototype, uint32_t *pc, unsigned slot) {
    uint32_t reader = *pc;
    do {
        if (*pc == 0)
            return false;
        --*pc;
    } while (!writes_slot(prototype, *pc, slot));
    for (uint32_t earlier = 0; earlier < *pc; earlier++) {
        Instruction instruction = prototype->code[earlier];
        if (instruction_jumps(instruction) && instruction.b > *pc && instruction.b <= reader)
            return false;
    }
    return true;
}

static Origin find_origin(const Prototype *prototype, uint32_t pc, unsigned slot) {
    Origin origin = {0};
    for (int copies = 0; copies < COPY_LIMIT; copies++) {
        origin.local = prototype_local_name(prototype, pc, slot);
        if (origin.local || !find_writer(prototype, &pc, slot))
            break;
        const Instruction *writer = &prototype->code[pc];
        if (writer->opcode == OP_GET_LOCAL || writer->opcode == OP_GET_CELL) {
            slot = writer->a;
        } else if (writer->opcode == OP_SET_LOCAL) {
            origin.is_method =
                pc >= LONG_METHOD_SPAN && writer[-LONG_METHOD_SPAN].opcode == OP_LINK;
            slot = prototype->depths[pc] - 1U;
        } else if (writer->opcode == OP_GET_METHOD && slot > prototype->depths[pc]) {
            slot = prototype->depths[pc] - 1U;
        } else {
            origin.maker = writer;
            break;
        }
    }
    return origin;
}

/* Of operand `number` of an instruction, counted from the top of the stack. */
static Origin operand_origin(const Prototype *prototype, const Instruction *instruction,
                             unsigned number) {
    uint32_t pc = (uint32_t)(instruction - prototype->code);
    return find_origin(prototype, pc, prototype->depths[pc] - number);
}

static const Constant *origin_constant(const Prototype *prototype, Origin origin) {
    bool is_constant = origin.maker && origin.maker->opcode == OP_CONSTANT;
    return is_constant ? &prototype->constants[origin.maker->b] : NULL;
}

/* The name that shows in the source, or NULL. */
static const char *origin_name(const Prototype *prototype, Origin origin) {
    if (!origin.maker)
        return origin.local;
    if (origin.maker->opcode == OP_GET_UPVALUE) {
        const char *name = prototype->upvalues[origin.maker->a].name;
        return strcmp(name, STRIPPED_UPVALUE_NAME) == 0 ? "?" : name;
    }
    const Constant *constant = origin_constant(prototype, origin);
    if (opcode_info[origin.maker->opcode].b == OPERAND_KEY)
        constant = &prototype->constants[origin.maker->b];
    return constant && constant->kind == CONSTANT_STRING ? constant->bytes : NULL;
}

static const char *field_kind(const Prototype *prototype, const Instruction *access,
                              unsigned table_operand) {
    const char *table = origin_name(prototype, operand_origin(prototype, access, table_operand));
    return table && strcmp(table, "_ENV") == 0 ? "global" : "field";
}

static const char *describe_index(const Prototype *prototype, Origin origin, const char **name) {
    const Constant *key = origin_constant(prototype, operand_origin(prototype, origin.maker, 1));
    if (key && key->kind == CONSTANT_INTEGER && (uint64_t)key->integer <= SMALL_INDEX_LIMIT) {
        *name = "integer index";
        return "field";
    }
    *name = key && key->kind == CONSTANT_STRING ? key->bytes : "?";
    return origin.is_method ? "method" : field_kind(prototype, origin.maker, 2);
}

const char *prototype_describe_slot(const Prototype *prototype, uint32_t pc, unsigned slot,
                                    const char **name) {
    Origin origin = find_origin(prototype, pc, slot);
    *name = origin_name(prototype, origin);
    if (!origin.maker)
        return origin.local ? "local" : NULL;
    switch (origin.maker->opcode) {
    case OP_GET_UPVALUE: return "upvalue";
    case OP_GET_GLOBAL: return "global";
    case OP_GET_METHOD: return "method";
    case OP_GET_FIELD: return field_kind(prototype, origin.maker, 1);
    case OP_GET_INDEX: return describe_index(prototype, origin, name);
    case OP_CONSTANT: return *name ? "constant" : NULL;
    default: return NULL;
    }
}
