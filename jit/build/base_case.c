/* Base cases. A recursive function has to be called at some depth, and there most calls do nothing
 * but find that the recursion ends: `if n < 2 then return n end`. So the caller makes that test on
 * the arguments, inlines the short side, and calls the function only for the other. */
#include "jit/build/builder.h"

/* Of the instructions from the entry to the base case's return. */
enum { BASE_CASE_SIZE = 28 };

/* Of the callee's calls; and how often those come for each entry into the unit. */
static const double MINIMUM_SHARE = 0.15;
static const double MINIMUM_FREQUENCY = 0.05;

/* Where the code goes from `pc` before it has to branch, call or return. Counts the way there. */
static uint32_t follow(const Prototype *prototype, uint32_t pc, unsigned *size) {
    for (;; ++*size) {
        Instruction instruction = prototype->code[pc];
        if (instruction.opcode == OP_JUMP && instruction.b > pc)
            pc = instruction.b;
        else if (instruction_jumps(instruction) || !instruction_falls_through(instruction) ||
                 opcode_info[instruction.opcode].site == SITE_CALL)
            return pc;
        else
            pc++;
    }
}

static bool is_comparison(Opcode opcode) {
    return opcode >= OP_EQUAL && opcode <= OP_GREATER_EQUAL;
}

/* The argument or constant that the callee's instruction pushes; or NULL. */
static Node *operand_at(Builder *builder, const Prototype *prototype, uint32_t pc) {
    Instruction instruction = prototype->code[pc];
    if (instruction.opcode == OP_NIL && instruction.a == 1)
        return immediate(builder, VALUE_NIL);
    if (instruction.opcode == OP_CONSTANT) {
        const Constant *constant = &prototype->constants[instruction.b];
        return constant->kind == CONSTANT_INTEGER ? word(builder, constant->integer) : NULL;
    }
    if (instruction.opcode != OP_GET_LOCAL || instruction.a >= prototype->parameter_count)
        return NULL;
    for (uint32_t i = 0; i < pc; i++)
        if (prototype->code[i].opcode == OP_SET_LOCAL && prototype->code[i].a == instruction.a)
            return NULL;
    CallSite call = current_call(builder);
    return instruction.a < call.count ? builder->path.slots[call.callee_base + instruction.a].value
                                      : immediate(builder, VALUE_NIL);
}

static bool compares_integers(const Profile *profile, uint32_t pc) {
    Observation seen = site_union(profile_site(profile, pc));
    return kinds_within(observed_left(seen) | observed_right(seen), KINDS_INTEGER);
}

/* The condition of the branch at `pc`, as far as the arguments tell; or NULL. Arguments of which
 * they tell nothing go to `other`. */
static Node *condition_at(Builder *builder, const Profile *profile, uint32_t pc, Join *other) {
    const Prototype *prototype = profile->prototype;
    Opcode opcode = prototype->code[pc - 1].opcode;
    if (!is_comparison(opcode)) {
        Node *tested = operand_at(builder, prototype, pc - 1);
        return tested ? is_truthy(builder, tested) : NULL;
    }
    Node *x = pc < 3 ? NULL : operand_at(builder, prototype, pc - 3);
    Node *y = x ? operand_at(builder, prototype, pc - 2) : NULL;
    if (!y)
        return NULL;
    if (opcode <= OP_NOT_EQUAL && y->kinds == KINDS(KIND_NIL))
        return is_kind(builder, x, opcode == OP_EQUAL ? y->kinds : KINDS_BUT(y->kinds));
    if (!compares_integers(profile, pc - 1))
        return NULL;
    for (int i = 0; i < 2; i++) {
        Node *operand = i ? y : x;
        if (!kinds_within(known_kinds(builder, operand), KINDS_INTEGER))
            branch_unless(builder, is_kind(builder, operand, KINDS(KIND_SMALL_INTEGER)), 1, other);
    }
    return compare(builder, opcode, as_word(builder, x), as_word(builder, y));
}

/* Finds a short side of the function's first branch, and returns its share of the calls; or 0. */
static double find_base_case(const Profile *profile, BaseCase *found) {
    const Prototype *prototype = profile->prototype;
    unsigned prefix = 0;
    found->pc = follow(prototype, 0, &prefix);
    Instruction branch = prototype->code[found->pc];
    if (prefix == 0 || prefix != found->pc ||
        (branch.opcode != OP_JUMP_IF_FALSE && branch.opcode != OP_JUMP_IF_TRUE))
        return 0;
    for (uint32_t pc = found->pc; pc < prototype->length; pc++)
        if (instruction_jumps(prototype->code[pc]) && prototype->code[pc].b <= found->pc)
            return 0;
    const SiteProfile *site = profile_site(profile, found->pc);
    for (int jumps = 0; jumps < 2 && site->evidence != EVIDENCE_NONE; jumps++) {
        unsigned size = prefix;
        uint32_t end = follow(prototype, jumps ? branch.b : found->pc + 1, &size);
        found->jumps = jumps;
        if (prototype->code[end].opcode == OP_RETURN && size <= BASE_CASE_SIZE)
            return jumps ? site->jump_probability : 1 - site->jump_probability;
    }
    return 0;
}

void inline_base_case(Builder *builder, Node *routine, Node *proof, Join *done) {
    const Routine *callee =
        manifest_pointer(&builder->graph->manifest, (LinkIndex)routine->immediate);
    if (builder->path.frequency < MINIMUM_FREQUENCY || callee->is_vararg ||
        !can_inline(builder, callee))
        return;
    const Profile *profile = profile_of(builder, callee->prototype);
    BaseCase found = {0};
    double share = find_base_case(profile, &found);
    if (share < MINIMUM_SHARE || builder->path.frequency * share < MINIMUM_FREQUENCY)
        return;
    Join other = {0};
    Node *condition = condition_at(builder, profile, found.pc, &other);
    if (!condition)
        return;
    if (found.jumps != (callee->prototype->code[found.pc].opcode == OP_JUMP_IF_TRUE))
        condition = negation(builder, condition);
    branch_unless(builder, condition, share, &other);
    Instruction call = builder->instruction;
    if (is_reachable(builder))
        inline_call(builder, routine, proof, &found);
    builder->instruction = call;
    join_add(builder, done);
    join_enter(builder, &other);
}
