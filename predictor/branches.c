/* Classifies each branch by the terms that it tests and by the control-flow graph around it. */
#include "predictor/branches.h"

#include "predictor/clues.h"
#include "predictor/known.h"

#include <math.h>

/* Bounds that keep the time linear. */
enum {
    /* The instructions of a side that are searched for a use of the tested variable. A test that
     * guards a use has it in the next statement or two. */
    USE_WINDOW = 16,
    /* The operands of one condition that are followed to where they lead. */
    CONDITION_LIMIT = 12,
};

static bool holds_on(Instruction branch, int side) {
    return (side == BRANCH_JUMPED) == ((branch.flags & FLAG_HOLDS_ON_JUMP) != 0);
}

static bool loads_soon(const Terms *terms, const FlowBlock *block, const Term *place) {
    for (uint32_t pc = block->first_pc; pc < block->end_pc && pc < block->first_pc + USE_WINDOW;
         pc++)
        if (terms->operations[pc].result && terms->operations[pc].result->place == place)
            return true;
    return false;
}

static bool starts_loop(const Survey *survey, uint32_t from, uint32_t to) {
    const FlowBlock *blocks = survey->graph.blocks;
    uint32_t next = blocks[to].successors[BRANCH_FELL];
    return survey->prototype->code[blocks[to].end_pc - 1].opcode == OP_FOR_ENTER ||
           (blocks[to].is_loop_header && to > from) ||
           (next != NO_BLOCK && next > to && blocks[next].is_loop_header);
}

bool branches_rejoin_at(const Survey *survey, uint32_t block) {
    const FlowBlock *target = &survey->graph.blocks[block];
    Instruction before = survey->prototype->code[target->first_pc - (target->first_pc > 0)];
    return instruction_falls_through(before) && opcode_info[before.opcode].site != SITE_BRANCH;
}

static unsigned side_traits(const Survey *survey, const Branch *branch, int side) {
    const FlowGraph *graph = &survey->graph;
    const Instruction *code = survey->prototype->code;
    uint32_t from = graph->block_of[branch->pc];
    uint32_t to = graph->blocks[from].successors[side];
    const FlowBlock *target = &graph->blocks[to];
    const uint32_t *deeds = survey->blocks[to].own;
    Instruction instruction = code[branch->pc];
    bool rejoins = side == BRANCH_JUMPED && target->first_pc > branch->pc &&
                   instruction_falls_through(code[target->first_pc - 1]);
    bool uses = branch->subject && loads_soon(survey->terms, target, branch->subject);
    return (instruction.flags & FLAG_LOOP && holds_on(instruction, side) ? TRAIT_CONTINUES_LOOP
                                                                         : 0) |
           (flow_leaves_loop(graph, from, to) ? TRAIT_LEAVES_LOOP : 0) |
           (starts_loop(survey, from, to) ? TRAIT_STARTS_LOOP : 0) |
           (survey->blocks[to].must_raise ? TRAIT_RAISES : 0) |
           (deeds[DEED_FAILURE] ? TRAIT_FAILS : 0) | (deeds[DEED_RETURN] ? TRAIT_RETURNS : 0) |
           (deeds[DEED_CALL] || deeds[DEED_RECURSION] ? TRAIT_CALLS : 0) |
           (deeds[DEED_STORE] ? TRAIT_STORES : 0) | (uses ? TRAIT_USES_TESTED : 0) |
           (rejoins ? TRAIT_REJOINS : 0);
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

static void negate(Branch *branch) {
    branch->yes_side = !branch->yes_side;
}

static bool is_literal(const Term *term) {
    const Operation *origin = term_origin(term);
    return origin && origin->instruction.opcode <= OP_CONSTANT;
}

static void take_comparison(Branch *branch, const Operation *comparison) {
    Term *const *operands = comparison->operands;
    branch->comparison = comparison;
    branch->is_swapped = is_literal(operands[0]) && !is_literal(operands[1]);
    branch->left = operands[branch->is_swapped];
    branch->right = operands[!branch->is_swapped];
}

static Test classify_equality(const Terms *terms, Branch *branch) {
    if (known_role(terms, term_origin(branch->left)) == ROLE_NAMES_TYPE ||
        known_role(terms, term_origin(branch->right)) == ROLE_NAMES_TYPE)
        return TEST_TYPE;
    if (term_comes_from(branch->right, OP_NIL)) {
        negate(branch);
        return TEST_NIL;
    }
    if (!term_constant(terms, branch->right))
        return TEST_EQUAL;
    const Constant *divisor = term_comes_from(branch->left, OP_MOD)
                                  ? term_constant(terms, term_origin(branch->left)->operands[1])
                                  : NULL;
    if (divisor && divisor->kind == CONSTANT_INTEGER && divisor->integer > 1)
        branch->modulus = divisor->integer;
    return TEST_EQUAL_CONSTANT;
}

static Test classify_order(const Terms *terms, Branch *branch) {
    Opcode opcode = branch->comparison->instruction.opcode;
    if ((opcode == OP_GREATER || opcode == OP_GREATER_EQUAL) != branch->is_swapped)
        negate(branch);
    return literal_number(terms, branch->right) == 0 ? TEST_NEGATIVE : TEST_ORDER;
}

static bool is_never_false(Opcode opcode) {
    return (opcode >= OP_ADD && opcode <= OP_BNOT) || opcode == OP_LENGTH || opcode == OP_CONCAT ||
           opcode == OP_CONSTANT || opcode == OP_TRUE || opcode == OP_NEW_TABLE ||
           opcode == OP_CLOSURE;
}

/* On entry `yes_side` is where the branch goes if `condition` is true. */
static Test classify_condition(const Terms *terms, const Term *condition, Branch *branch) {
    while (term_comes_from(condition, OP_NOT)) {
        negate(branch);
        condition = term_origin(condition)->operands[0];
    }
    branch->left = condition;
    const Operation *origin = term_origin(condition);
    if (!origin)
        return TEST_TRUTH;
    switch (origin->instruction.opcode) {
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        if (origin->instruction.opcode == OP_NOT_EQUAL)
            negate(branch);
        take_comparison(branch, origin);
        return classify_equality(terms, branch);
    case OP_LESS ... OP_GREATER_EQUAL:
        take_comparison(branch, origin);
        return classify_order(terms, branch);
    case OP_CALL: return TEST_CALL;
    default: return is_never_false(origin->instruction.opcode) ? TEST_NEVER_FALSE : TEST_TRUTH;
    }
}

static const Term *find_subject(const Term *term) {
    const Operation *producer = term->producer;
    if (term->place || !producer)
        return term->place;
    if (producer->instruction.opcode == OP_CALL && producer->operand_count > FIRST_ARGUMENT)
        return producer->operands[FIRST_ARGUMENT]->place;
    return producer->operand_count > 0 ? producer->operands[0]->place : NULL;
}

static Idiom find_idiom(const Survey *survey, uint32_t pc) {
    const Terms *terms = survey->terms;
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
    if (survey->graph.blocks[survey->graph.block_of[pc + 1]].predecessor_count > 1)
        return IDIOM_SELECTION;
    Opcode last = terms->prototype->code[branch->instruction.b - 1].opcode;
    return last == OP_CONSTANT || last == OP_NEW_TABLE ? IDIOM_DEFAULT : IDIOM_NONE;
}

const Branch *branches_at_end(const Survey *survey, const Branch *branches, uint32_t block) {
    const Prototype *prototype = survey->prototype;
    uint32_t pc = survey->graph.blocks[block].end_pc - 1;
    return branch_is_at(prototype, pc) ? &branches[prototype->site_of[pc]] : NULL;
}

/* The operands of a condition jump to the same few blocks. The last that shares this one's target
 * has the other destination as its other side. */
static void find_destinations(const Survey *survey, Branch *branch) {
    const FlowBlock *blocks = survey->graph.blocks;
    const Instruction *code = survey->prototype->code;
    const FlowBlock *block = &blocks[survey->graph.block_of[branch->pc]];
    uint32_t jumped = block->successors[BRANCH_JUMPED];
    branch->destinations[BRANCH_JUMPED] = jumped;
    branch->destinations[BRANCH_FELL] = block->successors[BRANCH_FELL];
    for (int i = 0; i < CONDITION_LIMIT && code[block->end_pc - 1].flags & FLAG_LOGIC; i++) {
        block = &blocks[block->successors[BRANCH_FELL]];
        if (block == &blocks[jumped] || !branch_is_at(survey->prototype, block->end_pc - 1))
            return;
        for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++) {
            if (block->successors[side] != jumped)
                continue;
            Instruction operand = code[block->end_pc - 1];
            branch->destinations[BRANCH_FELL] = block->successors[!side];
            /* As for a in `while a and b`. */
            if (operand.flags & FLAG_LOOP && !holds_on(operand, side))
                branch->traits[BRANCH_FELL] = TRAIT_CONTINUES_LOOP;
        }
    }
}

static Branch classify(const Survey *survey, uint32_t pc) {
    const Terms *terms = survey->terms;
    const Operation *operation = &terms->operations[pc];
    Opcode opcode = operation->instruction.opcode;
    bool jumps_on_yes = opcode == OP_JUMP_IF_TRUE || opcode == OP_OR || opcode == OP_FOR_LOOP;
    Branch branch = {.pc = pc,
                     .yes_side = jumps_on_yes ? BRANCH_JUMPED : BRANCH_FELL,
                     .idiom = find_idiom(survey, pc),
                     .trips = TRIPS_UNKNOWN};
    if (opcode == OP_FOR_ENTER || opcode == OP_FOR_LOOP) {
        branch.test = opcode == OP_FOR_ENTER ? TEST_FOR_ENTER : TEST_FOR_LOOP;
        branch.trips = count_trips(terms, operation);
        branch.left = operation->operands[1];
        branch.right = operation->operands[0];
    } else if (opcode == OP_ITERATE_TEST) {
        branch.test = TEST_ITERATE;
        branch.left = operation[-1].operands[0];
    } else {
        branch.test = classify_condition(terms, operation->operands[0], &branch);
        branch.subject = find_subject(branch.left);
    }
    branch.is_negated = !holds_on(operation->instruction, branch.yes_side);
    branch.clues = clues_in_operands(survey, &branch);
    find_destinations(survey, &branch);
    for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++)
        branch.traits[side] |=
            side_traits(survey, &branch, side) | clues_on_side(survey, &branch, side);
    return branch;
}

/* The branch that "no" leads to and that is an alternative to this one, or NULL. */
static Branch *next_alternative(const Survey *survey, Branch *branches, const Branch *branch) {
    uint32_t to =
        survey->graph.blocks[survey->graph.block_of[branch->pc]].successors[!branch->yes_side];
    const Branch *next = branches_at_end(survey, branches, to);
    bool is_alternative = next && next->pc > branch->pc && next->test < TEST_FOR_ENTER &&
                          branch->test < TEST_FOR_ENTER && !survey->blocks[to].own[DEED_STORE] &&
                          !survey->blocks[to].own[DEED_ASSIGNMENT] &&
                          !(branch->traits[!branch->yes_side] & TRAIT_REJOINS);
    return is_alternative ? &branches[next - branches] : NULL;
}

static void count_cases(const Survey *survey, Branch *branches) {
    const Prototype *prototype = survey->prototype;
    for (uint32_t pc = prototype->length; pc-- > 0;) {
        if (!branch_is_at(prototype, pc))
            continue;
        Branch *branch = &branches[prototype->site_of[pc]];
        const Branch *next = next_alternative(survey, branches, branch);
        branch->last_resort = next ? next->last_resort : branch->destinations[!branch->yes_side];
        branch->alternatives = next ? next->alternatives + 1 : 0;
        if (next && next->subject && next->subject == branch->subject)
            branch->later_cases = next->later_cases + 1;
    }
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        const Branch *branch =
            branch_is_at(prototype, pc) ? &branches[prototype->site_of[pc]] : NULL;
        if (branch && branch->later_cases > 0)
            next_alternative(survey, branches, branch)->earlier_cases = branch->earlier_cases + 1;
    }
}

Branch *branches_classify(const Survey *survey) {
    const Prototype *prototype = survey->prototype;
    Branch *branches = memory_zeroed(prototype->site_count, sizeof *branches);
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (branch_is_at(prototype, pc))
            branches[prototype->site_of[pc]] = classify(survey, pc);
    count_cases(survey, branches);
    return branches;
}
