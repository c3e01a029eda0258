/* The features of one side of a branch: how it ends, how much it does, and what it does first. */
#include "predictor/describe.h"

#include <string.h>

/* The instructions at the start of a side that are read one by one. */
enum { OPENING_LENGTH = 24 };

/* By the position of the trait's bit. */
static const char *const trait_names[] = {
    "continues_loop", "leaves_loop",  "starts_loop", "raises",   "fails",     "returns", "calls",
    "stores",         "uses_subject", "rejoins",     "gives_up", "complains", "records"};

static bool is_loaded_from(const Term *term, const Term *operand) {
    return operand && operand->place && term->place == operand->place;
}

/* A stored or returned value, in relation to the question. */
static const char *relate(const Description *description, const Term *value) {
    const Branch *branch = description->branch;
    if (is_loaded_from(value, branch->left))
        return "left";
    if (is_loaded_from(value, branch->right))
        return "right";
    return form_names[survey_form(description->survey, value)];
}

static void describe_stores(const Description *description, uint32_t first_pc, uint32_t end_pc) {
    const Survey *survey = description->survey;
    const Branch *branch = description->branch;
    const Term *definition = survey_definition(survey, branch->left);
    const struct {
        const char *fact;
        const Term *place;
    } targets[] = {{"sets_left", branch->subject},
                   {"sets_right", branch->right ? branch->right->place : NULL},
                   {"sets_source", definition != branch->left ? definition->place : NULL}};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const Operation *store = survey_store_between(survey, targets[i].place, first_pc, end_pc);
        if (store)
            describe_word(description, targets[i].fact,
                          relate(description, store->operands[store->operand_count - 1]));
    }
}

static bool is_named_alike(const Description *description, const Term *callee) {
    const char *name = survey_name(description->survey, callee);
    const char *tested = survey_name(description->survey, description->branch->left);
    return name && tested && strcmp(name, tested) == 0;
}

static void describe_operation(const Description *description, const Operation *operation) {
    const Term *const *operands = (const Term *const *)operation->operands;
    const Term *subject = description->branch->subject;
    switch (operation->instruction.opcode) {
    case OP_RETURN:
        if (operation->operand_count > 0)
            describe_word(description, "returns", relate(description, operands[0]));
        else
            describe_word(description, "returns",
                          operation->instruction.flags & FLAG_OPEN ? "call" : "nothing");
        break;
    case OP_CALL:
    case OP_TAIL_CALL:
        describe_name(description, "calls", survey_name(description->survey, operands[0]));
        describe_number(description, "calls_subject", is_named_alike(description, operands[0]));
        break;
    case OP_SET_LOCAL:
    case OP_SET_CELL:
    case OP_SET_UPVALUE:
    case OP_SET_FIELD:
    case OP_SET_INDEX:
        describe_word(description, "stores",
                      relate(description, operands[operation->operand_count - 1]));
        break;
    case OP_GET_FIELD:
    case OP_GET_INDEX:
    case OP_GET_METHOD:
        describe_number(description, "indexes_subject", subject && operands[0]->place == subject);
        break;
    default: break;
    }
}

static void describe_opening(const Description *description, const FlowBlock *block) {
    const Operation *operations = description->survey->terms->operations;
    const Operation *first = &operations[block->first_pc];
    if (first->result)
        describe_word(description, "starts_with", relate(description, first->result));
    describe_number(description, "opening_instructions", block->end_pc - block->first_pc);
    for (uint32_t i = 0; i < OPENING_LENGTH && block->first_pc + i < block->end_pc; i++)
        describe_operation(description, &first[i]);
}

static void describe_region(const Description *description, uint32_t block) {
    const Survey *survey = description->survey;
    const uint32_t *deeds = survey->blocks[block].region;
    for (int deed = 0; deed < DEED_COUNT; deed++)
        describe_number(description, deed_names[deed], deeds[deed]);
    uint32_t first_pc = survey->graph.blocks[block].first_pc;
    describe_stores(description, first_pc, first_pc + deeds[DEED_INSTRUCTION]);
}

void describe_side(Description description, const char *scope, int side) {
    const Survey *survey = description.survey;
    const Branch *branch = description.branch;
    uint32_t next = survey->graph.blocks[description.block].successors[side];
    uint32_t destination = branch->destinations[side];
    description.scope = scope;
    for (unsigned traits = branch->traits[side]; traits; traits &= traits - 1)
        describe_word(&description, "next", trait_names[__builtin_ctz(traits)]);
    describe_neighbour(&description, branches_at_end(survey, description.branches, next));
    describe_number(&description, "goes_on_testing", destination != next);
    describe_number(&description, "must_raise", survey->blocks[destination].must_raise);
    describe_number(&description, "leaves_loop",
                    flow_leaves_loop(&survey->graph, description.block, destination));
    if (branches_rejoin_at(survey, destination)) {
        describe_number(&description, "does_nothing", 1);
        return;
    }
    describe_region(&description, destination);
    describe_opening(&description, &survey->graph.blocks[destination]);
}
