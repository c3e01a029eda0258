/* One pass over the operations for variables, and one over the blocks. */
#include "predictor/survey.h"

#include "predictor/known.h"

#include <string.h>

enum {
    /* Bounds on searches, which keep the time linear. Real code stays well within them. */
    STORE_SEARCH_LIMIT = 32,
    COPY_CHAIN_LIMIT = 4,
    /* Shorter strings with a space in them are more often formats and patterns. */
    MESSAGE_LENGTH = 12,
};

const char *const deed_names[DEED_COUNT] = {
    "instructions", "branches",    "loops",          "calls",      "library_calls",
    "recursions",   "raises",      "returns",        "failures",   "stores",
    "assignments",  "allocations", "concatenations", "arithmetic", "messages"};

Form survey_form(const Survey *survey, const Term *term) {
    return term->producer ? form_made_by(survey->prototype, term->producer->instruction)
                          : FORM_VARIABLE;
}

static bool loads_local(const Term *term) {
    return term->producer && (term->producer->instruction.opcode == OP_GET_LOCAL ||
                              term->producer->instruction.opcode == OP_GET_CELL);
}

const Term *survey_definition(const Survey *survey, const Term *term) {
    for (int i = 0; i < COPY_CHAIN_LIMIT && loads_local(term); i++) {
        const Term *latest = survey->facts[term->index].latest;
        term = latest ? latest : term->place;
    }
    return term;
}

const char *survey_name(const Survey *survey, const Term *term) {
    if (loads_local(term))
        return survey->facts[term->place->index].name;
    return term->producer ? outline_name_in(survey->prototype, term->producer->instruction) : NULL;
}

const NameFacts *survey_uses(const Survey *survey, const Term *term) {
    Opcode opcode = term->producer ? term->producer->instruction.opcode : OPCODE_COUNT;
    bool is_field = opcode == OP_GET_FIELD || opcode == OP_GET_GLOBAL;
    bool is_captured = opcode == OP_GET_UPVALUE || opcode == OP_GET_CELL;
    return outline_find(survey->prototype, is_field ? NAME_FIELD : NAME_CAPTURED,
                        is_field || is_captured ? survey_name(survey, term) : NULL);
}

const Operation *survey_store_between(const Survey *survey, const Term *place, uint32_t first_pc,
                                      uint32_t end_pc) {
    const Operation *store = place ? survey->facts[place->index].last_store : NULL;
    for (int i = 0; store && i < STORE_SEARCH_LIMIT; i++) {
        uint32_t pc = survey_pc(survey, store);
        if (pc < end_pc)
            return pc >= first_pc ? store : NULL;
        store = survey->earlier_store[pc];
    }
    return NULL;
}

static bool is_store(Opcode opcode) {
    return opcode == OP_SET_LOCAL || opcode == OP_SET_CELL || opcode == OP_SET_UPVALUE ||
           opcode == OP_SET_GLOBAL || opcode == OP_SET_FIELD || opcode == OP_SET_INDEX;
}

static void follow_moves(Survey *survey) {
    const Terms *terms = survey->terms;
    for (uint32_t i = 0; i < terms->moves.count; i++) {
        const Move *move = &terms->moves.items[i];
        const Operation *operation = &terms->operations[move->pc];
        if (move->to == operation->result && move->to->place == move->from) {
            TermFacts *place = &survey->facts[move->from->index];
            const Operation *store = place->last_store;
            place->loads++;
            survey->facts[move->to->index].latest =
                store ? store->operands[store->operand_count - 1] : NULL;
        } else if (is_store(operation->instruction.opcode) && move->to->is_assigned) {
            TermFacts *place = &survey->facts[move->to->index];
            place->stores++;
            place->stored |= FORMS(survey_form(survey, move->from));
            survey->earlier_store[move->pc] = place->last_store;
            place->last_store = operation;
        }
    }
}

static void name_locals(Survey *survey) {
    const Prototype *prototype = survey->prototype;
    const char **names =
        arena_allocate(&survey->graph.arena, prototype->frame_size * sizeof *names);
    uint32_t declared = 0;
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        for (; declared < prototype->local_count && prototype->locals[declared].first_pc <= pc;
             declared++)
            if (prototype->locals[declared].slot < prototype->frame_size)
                names[prototype->locals[declared].slot] = prototype->locals[declared].name;
        const Term *result = survey->terms->operations[pc].result;
        if (result && loads_local(result))
            survey->facts[result->place->index].name = names[prototype->code[pc].a];
    }
}

static bool is_false_literal(const Term *term) {
    return term_comes_from(term, OP_NIL) || term_comes_from(term, OP_FALSE);
}

static Deed deed_of_call(const Survey *survey, const Operation *call) {
    const KnownFunction *known = known_callee(survey->terms, call);
    if (known) {
        bool asserts_false = known->role == ROLE_ASSERTS && call->operand_count > FIRST_ARGUMENT &&
                             is_false_literal(call->operands[FIRST_ARGUMENT]);
        return known->role == ROLE_RAISES || asserts_false ? DEED_RAISE : DEED_LIBRARY_CALL;
    }
    const char *name = survey_name(survey, call->operands[0]);
    /* A field may be another module's, whatever this one has under that name. */
    if (outline_find(survey->prototype, NAME_FUNCTION, name)->always_raises &&
        survey_form(survey, call->operands[0]) != FORM_FIELD)
        return DEED_RAISE;
    return name && strcmp(name, function_own_name(survey->prototype)) == 0 ? DEED_RECURSION
                                                                           : DEED_CALL;
}

static bool is_message(const Constant *constant) {
    return constant->kind == CONSTANT_STRING && constant->length >= MESSAGE_LENGTH &&
           memchr(constant->bytes, ' ', MESSAGE_LENGTH);
}

static void count_deeds(const Survey *survey, const Operation *operation, uint32_t *deeds) {
    Instruction instruction = operation->instruction;
    deeds[DEED_INSTRUCTION]++;
    switch (instruction.opcode) {
    case OP_JUMP_IF_FALSE ... OP_OR: deeds[DEED_BRANCH]++; break;
    case OP_CALL:
    case OP_TAIL_CALL: deeds[deed_of_call(survey, operation)]++; break;
    case OP_RETURN:
        deeds[DEED_RETURN]++;
        deeds[DEED_FAILURE] += instruction.a > 1 && is_false_literal(operation->operands[0]);
        break;
    case OP_SET_UPVALUE:
    case OP_SET_GLOBAL:
    case OP_SET_FIELD:
    case OP_SET_INDEX: deeds[DEED_STORE]++; break;
    case OP_SET_LOCAL:
    case OP_SET_CELL: deeds[DEED_ASSIGNMENT]++; break;
    case OP_NEW_TABLE:
    case OP_CLOSURE: deeds[DEED_ALLOCATION]++; break;
    case OP_CONCAT: deeds[DEED_CONCATENATION]++; break;
    case OP_ADD ... OP_BNOT: deeds[DEED_ARITHMETIC]++; break;
    case OP_CONSTANT:
        deeds[DEED_MESSAGE] += is_message(&survey->prototype->constants[instruction.b]);
        break;
    default: break;
    }
}

static bool all_successors_raise(const Survey *survey, const FlowBlock *block) {
    bool raises = false;
    for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++) {
        if (block->successors[side] == NO_BLOCK)
            continue;
        raises = survey->blocks[block->successors[side]].must_raise;
        if (!raises)
            return false;
    }
    return raises;
}

static void widen_loop(BlockFacts *loop, uint32_t first_pc, uint32_t end_pc) {
    if (loop->loop_end_pc == 0 || first_pc < loop->loop_first_pc)
        loop->loop_first_pc = first_pc;
    if (end_pc > loop->loop_end_pc)
        loop->loop_end_pc = end_pc;
}

static void add_to_loop(Survey *survey, uint32_t index) {
    const FlowBlock *block = &survey->graph.blocks[index];
    uint32_t header = survey_loop_of(survey, index);
    if (header == NO_BLOCK)
        return;
    BlockFacts *loop = &survey->blocks[header];
    widen_loop(loop, block->first_pc, block->end_pc);
    for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++)
        loop->loop_exits += block->successors[side] != NO_BLOCK &&
                            flow_leaves_loop(&survey->graph, index, block->successors[side]);
    if (header == index && block->enclosing != NO_BLOCK)
        widen_loop(&survey->blocks[block->enclosing], loop->loop_first_pc, loop->loop_end_pc);
}

/* Backward, so that what a block dominates is known, and its successors except along a cycle. */
static void sum_blocks(Survey *survey) {
    for (uint32_t index = survey->graph.count; index-- > 0;) {
        const FlowBlock *block = &survey->graph.blocks[index];
        BlockFacts *facts = &survey->blocks[index];
        facts->own[DEED_LOOP] = block->is_loop_header;
        for (uint32_t pc = block->first_pc; pc < block->end_pc; pc++)
            count_deeds(survey, &survey->terms->operations[pc], facts->own);
        facts->must_raise = facts->own[DEED_RAISE] > 0 || all_successors_raise(survey, block);
        add_to_loop(survey, index);
        for (int deed = 0; deed < DEED_COUNT; deed++) {
            facts->region[deed] += facts->own[deed];
            if (block->dominator != NO_BLOCK)
                survey->blocks[block->dominator].region[deed] += facts->region[deed];
        }
    }
}

Survey survey_make(const Terms *terms) {
    const Prototype *prototype = terms->prototype;
    Survey survey = {.prototype = prototype, .terms = terms, .graph = flow_build(prototype)};
    Arena *arena = &survey.graph.arena;
    survey.blocks = arena_allocate(arena, survey.graph.count * sizeof *survey.blocks);
    survey.facts = arena_allocate(arena, terms->all.count * sizeof *survey.facts);
    survey.earlier_store = arena_allocate(arena, prototype->length * sizeof(const Operation *));
    follow_moves(&survey);
    name_locals(&survey);
    sum_blocks(&survey);
    return survey;
}

void survey_free(Survey *survey) {
    flow_free(&survey->graph);
}
