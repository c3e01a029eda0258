/* What the code says about each branch. Features are plain facts and carry no judgement, so that
 * the heuristics and a learned model can read the same ones. */
#ifndef TVM_PREDICTOR_FEATURES_H
#define TVM_PREDICTOR_FEATURES_H

#include "predictor/terms.h"

/* The question that a branch asks, with `not`, `~=` and swapped operands taken out. */
typedef enum Test {
    TEST_TRUTH,          /* x */
    TEST_CALL,           /* f(x) */
    TEST_NEVER_FALSE,    /* a literal, a constructor, or the result of arithmetic */
    TEST_NIL,            /* x == nil */
    TEST_TYPE,           /* type(x) == y */
    TEST_EQUAL_CONSTANT, /* x == 1, x == "a" */
    TEST_EQUAL,          /* x == y */
    TEST_NEGATIVE,       /* x < 0, x <= 0 */
    TEST_ORDER,          /* x < y */
    TEST_FOR_ENTER,      /* a numeric for runs at all */
    TEST_FOR_LOOP,       /* it goes on */
    TEST_ITERATE,        /* a generic for goes on */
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
} Trait;

/* What a logical operator is there for. */
typedef enum Idiom {
    IDIOM_NONE,
    IDIOM_DEFAULT,   /* x or "literal" */
    IDIOM_SELECTION, /* the `or` of c and x or y */
    IDIOM_ASSERTED,  /* assert(x and y) */
} Idiom;

#define TRIPS_UNKNOWN (-1.0)

typedef struct BranchFeatures {
    Test test;
    int yes_side; /* BRANCH_FELL or BRANCH_JUMPED: where it goes if the answer is yes */
    Idiom idiom;
    double trips;       /* of a numeric for whose bounds are literals */
    unsigned traits[2]; /* by side */
} BranchFeatures;

/* By site, for the caller to free. Only the entries of branches mean anything. */
BranchFeatures *features_extract(const Terms *terms);

#endif
