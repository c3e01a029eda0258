/* The heuristics, and how their votes combine. Each returns the probability of the jump, given how
 * often it is right, or abstains. */
#include "predictor/heuristics.h"

#include "vm/bytecode/feedback.h"

#include <math.h>

/* No probability. One half would not do: it is what a loop of two trips is known to have. */
static const double ABSTAIN = -1;
/* A prediction is no proof, and to the compiler a probability of zero is one. */
static const double LEAST_PROBABILITY = 0.0005;

static double favour(int side, double strength) {
    return side == BRANCH_JUMPED ? strength : 1 - strength;
}

static double expect_yes(const Branch *branch, bool applies, double strength) {
    return applies ? favour(branch->yes_side, strength) : ABSTAIN;
}

static double expect_no(const Branch *branch, bool applies, double strength) {
    return expect_yes(branch, applies, 1 - strength);
}

/* Favours the side that alone has `trait`. */
static double seek(const Branch *branch, Trait trait, double strength) {
    int side = branch_side_with(branch, trait);
    return side == NO_SIDE ? ABSTAIN : favour(side, strength);
}

/* The same, but what a side does says nothing if it runs either way. */
static double seek_optional(const Branch *branch, Trait trait, double strength) {
    Branch optional = *branch;
    if (optional.traits[BRANCH_JUMPED] & TRAIT_REJOINS)
        optional.traits[BRANCH_JUMPED] = 0;
    return seek(&optional, trait, strength);
}

static double error_path(const Branch *branch, double strength) {
    return seek(branch, TRAIT_RAISES, 1 - strength);
}

static double assertion(const Branch *branch, double strength) {
    return branch->idiom == IDIOM_ASSERTED ? favour(BRANCH_FELL, strength) : ABSTAIN;
}

static double never_false(const Branch *branch, double strength) {
    return expect_yes(branch, branch->test == TEST_NEVER_FALSE, strength);
}

static double counted_loop(const Branch *branch, double strength) {
    double yes = fmin(fmax(branch_counted_probability(branch), 1 - strength), strength);
    return expect_yes(branch, branch->trips != TRIPS_UNKNOWN, yes);
}

static double loop(const Branch *branch, double strength) {
    return seek(branch, TRAIT_CONTINUES_LOOP, strength);
}

static double selection(const Branch *branch, double strength) {
    /* With a comparison in the middle, it is plain logic. */
    bool is_value = branch->test == TEST_TRUTH || branch->test == TEST_CALL;
    return branch->idiom == IDIOM_SELECTION && is_value ? favour(BRANCH_JUMPED, strength) : ABSTAIN;
}

static double remainder_test(const Branch *branch, double strength) {
    if (branch->modulus == 0)
        return ABSTAIN;
    return expect_no(branch, true, fmin(1 - 1 / (double)branch->modulus, strength));
}

static double default_value(const Branch *branch, double strength) {
    return branch->idiom == IDIOM_DEFAULT ? favour(BRANCH_JUMPED, strength) : ABSTAIN;
}

static double loop_exit(const Branch *branch, double strength) {
    return seek(branch, TRAIT_LEAVES_LOOP, 1 - strength);
}

static double opcode(const Branch *branch, double strength) {
    return expect_no(branch, branch->test == TEST_EQUAL_CONSTANT || branch->test == TEST_NEGATIVE,
                     strength);
}

static double pointer(const Branch *branch, double strength) {
    return expect_no(branch, branch->test == TEST_EQUAL, strength);
}

static double use(const Branch *branch, double strength) {
    return seek_optional(branch, TRAIT_USES_TESTED, strength);
}

static double failure(const Branch *branch, double strength) {
    return seek_optional(branch, TRAIT_FAILS, 1 - strength);
}

static double call(const Branch *branch, double strength) {
    return seek_optional(branch, TRAIT_CALLS, 1 - strength);
}

static double early_return(const Branch *branch, double strength) {
    return seek_optional(branch, TRAIT_RETURNS, 1 - strength);
}

static double give_up(const Branch *branch, double strength) {
    return seek(branch, TRAIT_GIVES_UP, 1 - strength);
}

static double message(const Branch *branch, double strength) {
    return seek(branch, TRAIT_COMPLAINS, 1 - strength);
}

static double record(const Branch *branch, double strength) {
    return seek(branch, TRAIT_RECORDS, 1 - strength);
}

static double bound(const Branch *branch, double strength) {
    bool left = branch->clues & CLUE_LEFT_IS_LIMIT;
    bool right = branch->clues & CLUE_RIGHT_IS_LIMIT;
    return expect_yes(branch, left != right, right ? strength : 1 - strength);
}

static double negation(const Branch *branch, double strength) {
    bool is_check = branch->test == TEST_TRUTH || branch->test == TEST_CALL ||
                    branch->test == TEST_NIL || branch->test == TEST_TYPE;
    return expect_yes(branch, is_check && branch->is_negated, strength);
}

static double flag(const Branch *branch, double strength) {
    return expect_no(branch, branch->clues & CLUE_STATE, strength);
}

static double never_set(const Branch *branch, double strength) {
    return expect_no(branch, branch->clues & CLUE_NEVER_SET, strength);
}

static double left_out(const Branch *branch, double strength) {
    return expect_no(branch, branch->clues & CLUE_LEFT_OUT, strength);
}

static double search(const Branch *branch, double strength) {
    return expect_no(branch, branch->clues & CLUE_SEARCH, strength);
}

static double rare_name(const Branch *branch, double strength) {
    return expect_no(branch, branch->clues & CLUE_RARE_NAME, strength);
}

static double usual_name(const Branch *branch, double strength) {
    return expect_yes(branch, branch->clues & CLUE_USUAL_NAME, strength);
}

/* The first decisive heuristic that votes settles the branch alone: it knows what the branch is
 * for, and the rest only know what is near it. The strengths of the rest were fitted together, by
 * logistic regression on the corpus's training packages. */
static const struct {
    const char *name;
    double (*vote)(const Branch *branch, double strength);
    double strength;
    bool is_decisive;
} heuristics[] = {
    {"never false", never_false, 0.999, true},
    {"error path", error_path, 0.999, true},
    {"assert", assertion, 0.999, true},
    {"counted loop", counted_loop, 0.999, true},
    {"loop", loop, 0.82, true},
    {"selection", selection, 0.96, true},
    {"remainder", remainder_test, 0.99, true},
    {"default", default_value, 0.73, false},
    {"loop exit", loop_exit, 0.66, false},
    {"opcode", opcode, 0.71, false},
    {"pointer", pointer, 0.63, false},
    {"bound", bound, 0.66, false},
    {"negation", negation, 0.62, false},
    {"flag", flag, 0.66, false},
    {"never set", never_set, 0.59, false},
    {"left out", left_out, 0.86, false},
    {"search", search, 0.68, false},
    {"rare name", rare_name, 0.73, false},
    {"usual name", usual_name, 0.67, false},
    {"use", use, 0.59, false},
    {"failure", failure, 0.84, false},
    {"give up", give_up, 0.72, false},
    {"return", early_return, 0.58, false},
    {"message", message, 0.62, false},
    {"record", record, 0.71, false},
    {"call", call, 0.55, false},
};
_Static_assert(COUNT_OF(heuristics) == HEURISTIC_COUNT, "a prediction has room for every reason");

/* Dempster and Shafer's rule for two independent witnesses: the chance that both say "jump", given
 * that they agree. */
static double combine(double a, double b) {
    return a * b / (a * b + (1 - a) * (1 - b));
}

static double keep_uncertain(double probability) {
    return fmin(fmax(probability, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY);
}

BranchPrediction heuristics_predict(const Branch *branch) {
    BranchPrediction prediction = {.jump_probability = 0.5};
    for (size_t i = 0; i < HEURISTIC_COUNT; i++) {
        double vote = heuristics[i].vote(branch, heuristics[i].strength);
        if (vote == ABSTAIN)
            continue;
        vote = keep_uncertain(vote);
        prediction.reasons[prediction.reason_count++] = (Reason){heuristics[i].name, vote};
        prediction.jump_probability = combine(prediction.jump_probability, vote);
        if (heuristics[i].is_decisive)
            break;
    }
    prediction.jump_probability = keep_uncertain(prediction.jump_probability);
    return prediction;
}
