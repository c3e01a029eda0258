/* What each branch asks, and where its sides lead. These are plain facts that carry no judgement,
 * so that the heuristics, the model's features and the guards can all start from them. */
#ifndef TVM_PREDICTOR_BRANCHES_H
#define TVM_PREDICTOR_BRANCHES_H

#include "predictor/survey.h"

/* The question that a branch asks, with `not`, `~=` and swapped operands taken out. */
typedef enum Test {
    TEST_TRUTH,          /* x */
    TEST_CALL,           /* f(x) */
    TEST_NEVER_FALSE,    /* a literal, a constructor, or the result of arithmetic */
    TEST_NIL,            /* x ~= nil */
    TEST_TYPE,           /* type(x) == y */
    TEST_EQUAL_CONSTANT, /* x == 1, x == "a" */
    TEST_EQUAL,          /* x == y */
    TEST_NEGATIVE,       /* x < 0, x <= 0 */
    TEST_ORDER,          /* x < y, x <= y */
    TEST_FOR_ENTER,      /* a numeric for runs at all */
    TEST_FOR_LOOP,       /* it goes on */
    TEST_ITERATE,        /* a generic for goes on */
    TEST_COUNT,
} Test;

/* Bits that describe where one side of a branch leads. */
typedef enum Trait {
    TRAIT_CONTINUES_LOOP = 1 << 0, /* the branch is the loop's own, and this side goes on */
    TRAIT_LEAVES_LOOP = 1 << 1,
    TRAIT_STARTS_LOOP = 1 << 2,
    TRAIT_RAISES = 1 << 3, /* every path from it ends in error() */
    TRAIT_FAILS = 1 << 4,  /* it returns nil or false, and a reason */
    TRAIT_RETURNS = 1 << 5,
    TRAIT_CALLS = 1 << 6,
    TRAIT_STORES = 1 << 7,      /* into a table, a global or an upvalue */
    TRAIT_USES_TESTED = 1 << 8, /* it soon loads the variable that was tested */
    TRAIT_REJOINS = 1 << 9,     /* the other side falls into it, so it tends to run either way */
    /* These three look past the rest of a condition, and at no code that both sides reach. */
    TRAIT_GIVES_UP = 1 << 10,  /* it returns nil, or nothing */
    TRAIT_COMPLAINS = 1 << 11, /* it has the text of a message */
    TRAIT_RECORDS = 1 << 12,   /* it copies one operand to the other, as for a new maximum */
} Trait;

/* Bits that describe what is tested. */
typedef enum Clue {
    CLUE_LEFT_IS_LIMIT = 1 << 0, /* a length, or named like a limit */
    CLUE_RIGHT_IS_LIMIT = 1 << 1,
    CLUE_STATE = 1 << 2,      /* a field, a global or an upvalue */
    CLUE_NEVER_SET = 1 << 3,  /* one of those, into which the chunk stores only nil or false */
    CLUE_LEFT_OUT = 1 << 4,   /* a parameter that none of the chunk's calls passes */
    CLUE_SEARCH = 1 << 5,     /* the result of a function named like find */
    CLUE_RARE_NAME = 1 << 6,  /* such as err, debug or closed */
    CLUE_USUAL_NAME = 1 << 7, /* such as ok, node or parent */
} Clue;

/* What a logical operator is there for. */
typedef enum Idiom {
    IDIOM_NONE,
    IDIOM_DEFAULT,   /* x or "literal" */
    IDIOM_SELECTION, /* the `or` of c and x or y */
    IDIOM_ASSERTED,  /* assert(x and y) */
    IDIOM_COUNT,
} Idiom;

#define TRIPS_UNKNOWN (-1.0)

typedef struct Branch {
    uint32_t pc;
    Test test;
    int yes_side;    /* BRANCH_FELL or BRANCH_JUMPED: where it goes if the answer is yes */
    bool is_negated; /* the condition as written holds if the answer is no */
    Idiom idiom;
    unsigned clues;
    int64_t modulus; /* the n of `x % n == literal`, if it is a literal above 1; else zero */
    double trips;    /* of a numeric for whose bounds are literals */

    /* The tested value, or the operands of `comparison` with any literal on the right; a numeric
     * for's limit and start; what makes a generic for's iterator. `right` may be NULL. */
    const Term *left, *right;
    const Operation *comparison;
    bool is_swapped;
    const Term *subject; /* the place that the question is about, or NULL: x in type(x) == "nil" */

    /* By side. A destination is the block where the side ends up if the rest of a condition with
     * `and` or `or` lets it. Most traits are those of the very next block. */
    uint32_t destinations[2];
    unsigned traits[2];
    /* The branches that follow on "no" with nothing done in between, as in `elseif`; and those of
     * them, and of the ones before it, that have its subject. */
    uint32_t alternatives, later_cases, earlier_cases;
    uint32_t last_resort; /* the block where "no" to all the alternatives leads */
} Branch;

static inline bool branch_is_at(const Prototype *prototype, uint32_t pc) {
    return opcode_info[prototype->code[pc].opcode].site == SITE_BRANCH;
}

/* By site, for the caller to free. Only the entries of branches mean anything. */
Branch *branches_classify(const Survey *survey);

/* The branch that ends a block, or NULL. */
const Branch *branches_at_end(const Survey *survey, const Branch *branches, uint32_t block);

/* Whether the block runs after both sides of a branch before it, and so says little of either. */
bool branches_rejoin_at(const Survey *survey, uint32_t block);

enum { NO_SIDE = -1 };

/* The side that alone has the trait, or NO_SIDE. */
static inline int branch_side_with(const Branch *branch, Trait trait) {
    bool fell = branch->traits[BRANCH_FELL] & trait;
    bool jumped = branch->traits[BRANCH_JUMPED] & trait;
    if (fell == jumped)
        return NO_SIDE;
    return jumped ? BRANCH_JUMPED : BRANCH_FELL;
}

/* The probability of "yes" in a loop whose trips are known. */
static inline double branch_counted_probability(const Branch *branch) {
    if (branch->trips == 0)
        return 0;
    return branch->test == TEST_FOR_ENTER ? 1 : 1 - 1 / branch->trips;
}

/* Turns the probability of "yes" into that of the jump, and back. */
static inline double branch_orient(const Branch *branch, double probability) {
    return branch->yes_side == BRANCH_JUMPED ? probability : 1 - probability;
}

#endif
