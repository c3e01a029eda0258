/* Runs through the code once with a stack of terms. Scopes nest in the order of the code, so a slot
 * below the depth always holds the right term, whichever way control came. Only `and` and `or`
 * bring two different values to one slot. */
#include "predictor/terms.h"

#include <stdlib.h>
#include <string.h>

/* The slots that control a numeric and a generic `for`. */
enum { FOR_SLOTS = 3, ITERATE_SLOTS = 5 };

typedef struct Builder {
    Terms *terms;
    uint32_t pc;
    Term **stack;
    /* Each made on demand. */
    Term **upvalues;
    Term **globals, **fields; /* by constant */
    Term **joins;             /* by pc: the value of the `and` or `or` that ends there */
} Builder;

static Term **new_list(Terms *terms, size_t count) {
    return arena_allocate(&terms->arena, count * sizeof(Term *));
}

static Term *new_term(Terms *terms, bool is_foreign) {
    Term *term = arena_allocate(&terms->arena, sizeof *term);
    term->index = terms->all.count;
    term->is_foreign = is_foreign;
    VECTOR_PUSH(terms->all, term);
    return term;
}

static Term *foreign_place(Terms *terms, Term **place) {
    if (!*place)
        *place = new_term(terms, true);
    return *place;
}

static void add_move(Builder *builder, const Term *from, const Term *to) {
    VECTOR_PUSH(builder->terms->moves, (Move){builder->pc, from, to});
}

/* The place that a load or store names, or NULL for any other operation. */
static Term *place_of(Builder *builder, const Operation *operation) {
    Terms *terms = builder->terms;
    Instruction instruction = operation->instruction;
    switch (instruction.opcode) {
    case OP_GET_LOCAL:
    case OP_SET_LOCAL:
    case OP_GET_CELL:
    case OP_SET_CELL: return builder->stack[instruction.a];
    case OP_GET_UPVALUE:
    case OP_SET_UPVALUE: return foreign_place(terms, &builder->upvalues[instruction.a]);
    case OP_GET_GLOBAL:
    case OP_SET_GLOBAL: return foreign_place(terms, &builder->globals[instruction.b]);
    case OP_GET_FIELD:
    case OP_SET_FIELD: return foreign_place(terms, &builder->fields[instruction.b]);
    case OP_GET_INDEX:
    case OP_SET_INDEX: {
        Term *table = operation->operands[0];
        return foreign_place(terms, table->place ? &table->place->elements : &table->elements);
    }
    default: return NULL;
    }
}

static void take_operands(Builder *builder, Operation *operation, unsigned depth) {
    Instruction instruction = operation->instruction;
    unsigned count = instruction_pops(instruction);
    unsigned reach = count;
    switch (instruction.opcode) {
    case OP_POP: return;
    case OP_MAKE_CELL:
        operation->operand_count = 1;
        operation->operands = new_list(builder->terms, 1);
        operation->operands[0] = builder->stack[instruction.a];
        return;
    case OP_FOR_ENTER: count = reach = FOR_SLOTS; break;
    case OP_FOR_LOOP:
        count = FOR_SLOTS;
        reach = FOR_SLOTS + 1;
        break;
    case OP_ITERATE_CALL: count = reach = ITERATE_SLOTS; break;
    default: break;
    }
    operation->operand_count = count;
    operation->operands = new_list(builder->terms, count);
    for (unsigned i = 0; i < count; i++) {
        operation->operands[i] = builder->stack[depth - reach + i];
        operation->operands[i]->consumer = operation;
    }
}

static void push_results(Builder *builder, Operation *operation, unsigned depth) {
    Instruction instruction = operation->instruction;
    /* The loop's three values stay the terms that the source wrote. */
    if (instruction.opcode == OP_FOR_PREPARE)
        return;
    bool is_foreign =
        opcode_info[instruction.opcode].site == SITE_CALL || instruction.opcode == OP_VARARG;
    Term **slots = &builder->stack[depth - instruction_pops(instruction)];
    unsigned count = instruction_pushes(instruction);
    for (unsigned i = 0; i < count; i++) {
        slots[i] = new_term(builder->terms, is_foreign);
        slots[i]->producer = operation;
    }
    operation->result = count > 0 ? slots[0] : NULL;
    if (instruction.opcode == OP_GET_METHOD)
        slots[count - 1] = operation->operands[0];
}

static void add_constructor_moves(Builder *builder, const Operation *operation) {
    Terms *terms = builder->terms;
    const uint32_t *keys = terms->prototype->templates[operation->instruction.b].keys;
    for (unsigned i = 0; i < operation->operand_count; i++) {
        Term **place = keys[i] == TEMPLATE_POSITIONAL ? &operation->result->elements
                                                      : &builder->fields[keys[i]];
        add_move(builder, operation->operands[i], foreign_place(terms, place));
    }
}

/* Whether the instruction jumps to the end of `and` or `or` with the result. A JUMP does that for
 * the literal in `c and 1 or 2`, and is then followed by code with one value less. */
static bool carries_value(const Prototype *prototype, uint32_t pc) {
    Instruction instruction = prototype->code[pc];
    if (instruction.opcode == OP_JUMP)
        return instruction.b > pc && prototype->depths[pc + 1] < prototype->depths[pc];
    return instruction.opcode == OP_AND || instruction.opcode == OP_OR;
}

/* `top` was on top of the stack before the operation. */
static void add_moves(Builder *builder, Operation *operation, Term *place, const Term *top) {
    Instruction instruction = operation->instruction;
    if (place && operation->result) {
        operation->result->place = place;
        add_move(builder, place, operation->result);
    } else if (place) {
        place->is_assigned = true;
        add_move(builder, top, place);
    } else if (instruction.opcode == OP_NEW_TABLE) {
        add_constructor_moves(builder, operation);
    } else if (carries_value(builder->terms->prototype, builder->pc)) {
        if (!builder->joins[instruction.b])
            builder->joins[instruction.b] = new_term(builder->terms, false);
        operation->result = builder->joins[instruction.b];
        /* What `and` keeps is nil or false, and says nothing of how the value is used. */
        if (instruction.opcode != OP_AND)
            add_move(builder, top, operation->result);
    }
}

static void add_operation(Builder *builder) {
    const Prototype *prototype = builder->terms->prototype;
    uint32_t pc = builder->pc;
    unsigned depth = prototype->depths[pc];
    if (builder->joins[pc]) {
        if (instruction_falls_through(prototype->code[pc - 1]))
            add_move(builder, builder->stack[depth - 1], builder->joins[pc]);
        builder->stack[depth - 1] = builder->joins[pc];
    }
    Operation *operation = &builder->terms->operations[pc];
    operation->instruction = prototype->code[pc];
    take_operands(builder, operation, depth);
    Term *place = place_of(builder, operation);
    const Term *top = depth > 0 ? builder->stack[depth - 1] : NULL;
    push_results(builder, operation, depth);
    add_moves(builder, operation, place, top);
}

Terms terms_build(const Prototype *prototype) {
    Terms terms = {.prototype = prototype};
    terms.operations = arena_allocate(&terms.arena, prototype->length * sizeof(Operation));
    Builder builder = {.terms = &terms};
    builder.stack = new_list(&terms, prototype->frame_size);
    builder.upvalues = new_list(&terms, prototype->upvalue_count);
    builder.globals = new_list(&terms, prototype->constant_count);
    builder.fields = new_list(&terms, prototype->constant_count);
    builder.joins = new_list(&terms, prototype->length);
    for (unsigned slot = 0; slot < prototype->frame_size; slot++)
        builder.stack[slot] = new_term(&terms, true);
    for (; builder.pc < prototype->length; builder.pc++)
        add_operation(&builder);
    return terms;
}

void terms_free(Terms *terms) {
    free(terms->all.items);
    free(terms->moves.items);
    arena_release(&terms->arena);
}

const Operation *term_origin(const Term *term) {
    while (term->producer && term->producer->instruction.opcode == OP_GET_LOCAL &&
           !term->place->is_assigned)
        term = term->place;
    return term->producer;
}

bool term_comes_from(const Term *term, Opcode opcode) {
    const Operation *origin = term_origin(term);
    return origin && origin->instruction.opcode == opcode;
}

const Constant *term_constant(const Terms *terms, const Term *term) {
    if (!term_comes_from(term, OP_CONSTANT))
        return NULL;
    return &terms->prototype->constants[term_origin(term)->instruction.b];
}

bool term_is_self(const Terms *terms, const Term *term) {
    const Prototype *prototype = terms->prototype;
    return term->place && term->place->index == 0 && prototype->parameter_count > 0 &&
           prototype->local_count > 0 && strcmp(prototype->locals[0].name, "self") == 0;
}

const char *operation_name(const Terms *terms, const Operation *operation) {
    if (!operation)
        return "";
    Instruction instruction = operation->instruction;
    if (opcode_info[instruction.opcode].b == OPERAND_KEY)
        return terms->prototype->constants[instruction.b].bytes;
    if (opcode_info[instruction.opcode].a == OPERAND_UPVALUE)
        return terms->prototype->upvalues[instruction.a].name;
    const char *name =
        instruction.opcode == OP_GET_CELL || instruction.opcode == OP_SET_CELL
            ? prototype_local_name(terms->prototype, (uint32_t)(operation - terms->operations),
                                   instruction.a)
            : NULL;
    return name ? name : "";
}

const char *function_own_name(const Prototype *prototype) {
    const char *name = prototype->name + strlen(prototype->name);
    while (name > prototype->name && name[-1] != '.' && name[-1] != ':')
        name--;
    return name;
}
