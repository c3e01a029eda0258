/* Reads each branch's features off the terms and the control-flow graph. */
#include "predictor/features.h"

#include "predictor/known.h"
#include "profiler/flow.h"

#include <math.h>
#include <stdlib.h>

/* How many instructions of a side are searched for a use of the tested variable. A test that guards
 * a use has it in the next statement or two, and a bound keeps extraction linear. */
enum { USE_WINDOW = 16 };

typedef struct Extraction {
    const Terms *terms;
    FlowGraph graph;
    unsigned *block_traits;
} Extraction;

static bool is_false_literal(const Term *term) {
    return term_comes_from(term, OP_NIL) || term_comes_from(term, OP_FALSE);
}

static unsigned call_traits(const Terms *terms, const Operation *call) {
    const KnownFunction *callee = known_callee(terms, call);
    if (!callee)
        return TRAIT_CALLS;
    bool asserts_false = callee->role == ROLE_ASSERTS && call->operand_count > FIRST_ARGUMENT &&
                         is_false_literal(call->operands[FIRST_ARGUMENT]);
    /* Other library calls do what operators do in C, for which the call heuristic was made. */
    return callee->role == ROLE_RAISES || asserts_false ? TRAIT_RAISES : 0;
}

static unsigned operation_traits(const Terms *terms, const Operation *operation) {
    switch (operation->instruction.opcode) {
    case OP_CALL:
    case OP_TAIL_CALL: return call_traits(terms, operation);
    case OP_SET_UPVALUE:
    case OP_SET_GLOBAL:
    case OP_SET_FIELD:
    case OP_SET_INDEX: return TRAIT_STORES;
    case OP_RETURN:
        return operation->operand_count > 1 && is_false_literal(operation->operands[0])
                   ? TRAIT_RETURNS | TRAIT_FAILS
                   : TRAIT_RETURNS;
    default: return 0;
    }
}

static bool all_successors_raise(const Extraction *extraction, const FlowBlock *block) {
    bool raises = false;
    for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++) {
        uint32_t next = block->successors[side];
        if (next == NO_BLOCK)
            continue;
        raises = extraction->block_traits[next] & TRAIT_RAISES;
        if (!raises)
            return false;
    }
    return raises;
}

static bool starts_loop(const Extraction *extraction, uint32_t index) {
    const FlowGraph *graph = &extraction->graph;
    const FlowBlock *block = &graph->blocks[index];
    if (extraction->terms->prototype->code[block->end_pc - 1].opcode == OP_FOR_ENTER)
        return true;
    uint32_t next = block->successors[BRANCH_FELL];
    return next != NO_BLOCK && next > index && graph->blocks[next].is_loop_header;
}

/* Backward, so that a block's successors are known, except along a cycle. */
static void find_block_traits(Extraction *extraction) {
    const Terms *terms = extraction->terms;
    for (uint32_t index = extraction->graph.count; index-- > 0;) {
        const FlowBlock *block = &extraction->graph.blocks[index];
        unsigned traits = starts_loop(extraction, index) ? TRAIT_STARTS_LOOP : 0;
        for (uint32_t pc = block->first_pc; pc < block->end_pc; pc++)
            traits |= operation_traits(terms, &terms->operations[pc]);
        if (all_successors_raise(extraction, block))
            traits |= TRAIT_RAISES;
        extraction->block_traits[index] = traits;
    }
}

static bool loads_soon(const Terms *terms, const FlowBlock *block, const Term *place) {
    for (uint32_t pc = block->first_pc; pc < block->end_pc && pc < block->first_pc + USE_WINDOW;
         pc++)
        if (terms->operations[pc].result && terms->operations[pc].result->place == place)
            return true;
    return false;
}

/* `tested` is the place whose value the branch examines, or NULL. */
static unsigned side_traits(const Extraction *extraction, uint32_t pc, int side,
                            const Term *tested) {
    const FlowGraph *graph = &extraction->graph;
    const Instruction *code = extraction->terms->prototype->code;
    uint32_t from = graph->block_of[pc];
    uint32_t to = graph->blocks[from].successors[side];
    const FlowBlock *target = &graph->blocks[to];
    unsigned traits = extraction->block_traits[to];
    bool holds = (side == BRANCH_JUMPED) == ((code[pc].flags & FLAG_HOLDS_ON_JUMP) != 0);
    if (code[pc].flags & FLAG_LOOP && holds)
        traits |= TRAIT_CONTINUES_LOOP;
    if (flow_leaves_loop(graph, from, to))
        traits |= TRAIT_LEAVES_LOOP;
    if (target->is_loop_header && to > from)
        traits |= TRAIT_STARTS_LOOP;
    if (tested && loads_soon(extraction->terms, target, tested))
        traits |= TRAIT_USES_TESTED;
    if (side == BRANCH_JUMPED && target->first_pc > pc &&
        instruction_falls_through(code[target->first_pc - 1]))
        traits |= TRAIT_REJOINS;
    return traits;
}

/* NaN unless the term is a numeral. */
static double literal_number(const Terms *terms, const Term *term) {
    const Constant *constant = term_constant(terms, term);
    if (!constant || constant->kind == CONSTANT_STRING)
        return NAN;
    return constant->kind == CONSTANT_FLOAT ? constant->number : (double)constant->integer;
}

static double count_trips(const Terms *terms, const Operation *loop) {
    double start = literal_number(terms, loop->operands[0]);
    double limit = literal_number(terms, loop->operands[1]);
    double steps = floor((limit - start) / literal_number(terms, loop->operands[2]));
    return isfinite(steps) ? fmax(steps + 1, 0) : TRIPS_UNKNOWN;
}

static void negate(BranchFeatures *features) {
    features->yes_side = !features->yes_side;
}

static Test classify_equality(const Terms *terms, const Operation *comparison) {
    Test test = TEST_EQUAL;
    for (int i = 0; i < 2; i++) {
        const Term *operand = comparison->operands[i];
        if (known_role(terms, term_origin(operand)) == ROLE_NAMES_TYPE)
            return TEST_TYPE;
        if (term_comes_from(operand, OP_NIL))
            return TEST_NIL;
        if (term_constant(terms, operand))
            test = TEST_EQUAL_CONSTANT;
    }
    return test;
}

static Test classify_order(const Terms *terms, const Term *lower, const Term *higher,
                           BranchFeatures *features) {
    if (literal_number(terms, higher) == 0)
        return TEST_NEGATIVE;
    if (literal_number(terms, lower) != 0)
        return TEST_ORDER;
    negate(features);
    return TEST_NEGATIVE;
}

static bool is_never_false(Opcode opcode) {
    return (opcode >= OP_ADD && opcode <= OP_BNOT) || opcode == OP_LENGTH || opcode == OP_CONCAT ||
           opcode == OP_CONSTANT || opcode == OP_TRUE || opcode == OP_NEW_TABLE ||
           opcode == OP_CLOSURE;
}

/* On entry `yes_side` is where the branch goes if `condition` is true. Returns the tested place. */
static const Term *classify_condition(const Terms *terms, const Term *condition,
                                      BranchFeatures *features) {
    while (term_comes_from(condition, OP_NOT)) {
        negate(features);
        condition = term_origin(condition)->operands[0];
    }
    features->test = TEST_TRUTH;
    const Operation *origin = term_origin(condition);
    if (!origin)
        return condition->place;
    Term *const *operands = origin->operands;
    Opcode opcode = origin->instruction.opcode;
    switch (opcode) {
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        if (opcode == OP_NOT_EQUAL)
            negate(features);
        features->test = classify_equality(terms, origin);
        return operands[0]->place;
    case OP_LESS:
    case OP_LESS_EQUAL:
        features->test = classify_order(terms, operands[0], operands[1], features);
        return operands[0]->place;
    case OP_GREATER:
    case OP_GREATER_EQUAL:
        features->test = classify_order(terms, operands[1], operands[0], features);
        return operands[0]->place;
    case OP_CALL: features->test = TEST_CALL; return condition->place;
    default:
        features->test = is_never_false(opcode) ? TEST_NEVER_FALSE : TEST_TRUTH;
        return condition->place;
    }
}

static Idiom find_idiom(const Extraction *extraction, uint32_t pc) {
    const Terms *terms = extraction->terms;
    const Operation *branch = &terms->operations[pc];
    if (branch->instruction.opcode == OP_AND) {
        const Operation *call = branch->result->consumer;
        bool is_asserted = known_role(terms, call) == ROLE_ASSERTS &&
                           call->operand_count > FIRST_ARGUMENT &&
                           call->operands[FIRST_ARGUMENT] == branch->result;
        return is_asserted ? IDIOM_ASSERTED : IDIOM_NONE;
    }
    if (branch->instruction.opcode != OP_OR)
        return IDIOM_NONE;
    /* The failed `c` of `c and x or y` jumps straight to y. */
    if (extraction->graph.blocks[extraction->graph.block_of[pc + 1]].predecessor_count > 1)
        return IDIOM_SELECTION;
    Opcode last = terms->prototype->code[branch->instruction.b - 1].opcode;
    return last == OP_CONSTANT || last == OP_NEW_TABLE ? IDIOM_DEFAULT : IDIOM_NONE;
}

static BranchFeatures describe_branch(const Extraction *extraction, uint32_t pc) {
    const Terms *terms = extraction->terms;
    const Operation *branch = &terms->operations[pc];
    Opcode opcode = branch->instruction.opcode;
    bool jumps_on_yes = opcode == OP_JUMP_IF_TRUE || opcode == OP_OR || opcode == OP_FOR_LOOP;
    BranchFeatures features = {.yes_side = jumps_on_yes ? BRANCH_JUMPED : BRANCH_FELL,
                               .idiom = find_idiom(extraction, pc),
                               .trips = TRIPS_UNKNOWN};
    const Term *tested = NULL;
    if (opcode == OP_FOR_ENTER || opcode == OP_FOR_LOOP) {
        features.test = opcode == OP_FOR_ENTER ? TEST_FOR_ENTER : TEST_FOR_LOOP;
        features.trips = count_trips(terms, branch);
    } else if (opcode == OP_ITERATE_TEST) {
        features.test = TEST_ITERATE;
    } else {
        tested = classify_condition(terms, branch->operands[0], &features);
    }
    for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++)
        features.traits[side] = side_traits(extraction, pc, side, tested);
    return features;
}

BranchFeatures *features_extract(const Terms *terms) {
    const Prototype *prototype = terms->prototype;
    Extraction extraction = {.terms = terms, .graph = flow_build(prototype)};
    extraction.block_traits = memory_zeroed(extraction.graph.count, sizeof(unsigned));
    find_block_traits(&extraction);
    BranchFeatures *features = memory_zeroed(prototype->site_count, sizeof *features);
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (opcode_info[prototype->code[pc].opcode].site == SITE_BRANCH)
            features[prototype->site_of[pc]] = describe_branch(&extraction, pc);
    free(extraction.block_traits);
    flow_free(&extraction.graph);
    return features;
}
