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

static double expect_yes(const BranchFeatures *features, bool applies, double strength) {
    return applies ? favour(features->yes_side, strength) : ABSTAIN;
}

static double expect_no(const BranchFeatures *features, bool applies, double strength) {
    return expect_yes(features, applies, 1 - strength);
}

/* Favours the side that alone has `trait`. */
static double seek(const BranchFeatures *features, Trait trait, double strength) {
    bool fell = features->traits[BRANCH_FELL] & trait;
    bool jumped = features->traits[BRANCH_JUMPED] & trait;
    return fell == jumped ? ABSTAIN : favour(jumped ? BRANCH_JUMPED : BRANCH_FELL, strength);
}

/* The same, but what a side does says nothing if it runs either way. */
static double seek_optional(const BranchFeatures *features, Trait trait, double strength) {
    BranchFeatures optional = *features;
    if (optional.traits[BRANCH_JUMPED] & TRAIT_REJOINS)
        optional.traits[BRANCH_JUMPED] = 0;
    return seek(&optional, trait, strength);
}

static double error_path(const BranchFeatures *features, double strength) {
    return seek(features, TRAIT_RAISES, 1 - strength);
}

static double assertion(const BranchFeatures *features, double strength) {
    return features->idiom == IDIOM_ASSERTED ? favour(BRANCH_FELL, strength) : ABSTAIN;
}

static double never_false(const BranchFeatures *features, double strength) {
    return expect_yes(features, features->test == TEST_NEVER_FALSE, strength);
}

static double counted_loop(const BranchFeatures *features, double strength) {
    if (features->trips == TRIPS_UNKNOWN)
        return ABSTAIN;
    if (features->trips == 0)
        return expect_no(features, true, strength);
    return expect_yes(features, true,
                      features->test == TEST_FOR_ENTER ? strength : 1 - 1 / features->trips);
}

static double loop(const BranchFeatures *features, double strength) {
    return seek(features, TRAIT_CONTINUES_LOOP, strength);
}

static double selection(const BranchFeatures *features, double strength) {
    /* With a comparison in the middle, it is plain logic. */
    bool is_value = features->test == TEST_TRUTH || features->test == TEST_CALL;
    return features->idiom == IDIOM_SELECTION && is_value ? favour(BRANCH_JUMPED, strength)
                                                          : ABSTAIN;
}

static double default_value(const BranchFeatures *features, double strength) {
    return features->idiom == IDIOM_DEFAULT ? favour(BRANCH_JUMPED, strength) : ABSTAIN;
}

static double loop_exit(const BranchFeatures *features, double strength) {
    return seek(features, TRAIT_LEAVES_LOOP, 1 - strength);
}

static double loop_header(const BranchFeatures *features, double strength) {
    return seek_optional(features, TRAIT_STARTS_LOOP, strength);
}

static double opcode(const BranchFeatures *features, double strength) {
    return expect_no(features,
                     features->test == TEST_EQUAL_CONSTANT || features->test == TEST_NEGATIVE,
                     strength);
}

static double pointer(const BranchFeatures *features, double strength) {
    return expect_no(features, features->test == TEST_EQUAL, strength);
}

static double nil_test(const BranchFeatures *features, double strength) {
    if (features->test == TEST_NIL)
        return expect_no(features, true, strength);
    return expect_yes(features, features->test == TEST_TRUTH, strength);
}

static double type_check(const BranchFeatures *features, double strength) {
    return expect_yes(features, features->test == TEST_TYPE, strength);
}

static double use(const BranchFeatures *features, double strength) {
    return seek_optional(features, TRAIT_USES_TESTED, strength);
}

static double failure(const BranchFeatures *features, double strength) {
    return seek_optional(features, TRAIT_FAILS, 1 - strength);
}

static double call(const BranchFeatures *features, double strength) {
    return seek_optional(features, TRAIT_CALLS, 1 - strength);
}

static double early_return(const BranchFeatures *features, double strength) {
    return seek_optional(features, TRAIT_RETURNS, 1 - strength);
}

static double store(const BranchFeatures *features, double strength) {
    return seek_optional(features, TRAIT_STORES, 1 - strength);
}

/* Strengths marked W are those that Wu and Larus measured on C programs. The others are estimates
 * from how the idiom is meant, fitted to no program. The first decisive heuristic that votes
 * settles the branch alone: it knows what the branch is for, and the rest only know what is near
 * it. */
static const struct {
    const char *name;
    double (*vote)(const BranchFeatures *features, double strength);
    double strength;
    bool is_decisive;
} heuristics[] = {
    {"never false", never_false, 0.999, true},
    {"error path", error_path, 0.999, true},
    {"assert", assertion, 0.999, true},
    {"counted loop", counted_loop, 0.999, true},
    {"loop", loop, 0.88, true}, /* W */
    {"selection", selection, 0.95, true},
    {"default", default_value, 0.75, true},
    {"loop exit", loop_exit, 0.80, false},     /* W */
    {"loop header", loop_header, 0.75, false}, /* W */
    {"opcode", opcode, 0.84, false},           /* W */
    {"pointer", pointer, 0.60, false},         /* W */
    {"nil test", nil_test, 0.60, false},       /* W, as part of "pointer" */
    {"type check", type_check, 0.65, false},
    {"use", use, 0.62, false}, /* W, as "guard" */
    {"failure", failure, 0.90, false},
    {"call", call, 0.78, false},           /* W */
    {"return", early_return, 0.72, false}, /* W */
    {"store", store, 0.55, false},         /* W */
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

BranchPrediction heuristics_predict(const BranchFeatures *features) {
    BranchPrediction prediction = {.jump_probability = 0.5};
    for (size_t i = 0; i < HEURISTIC_COUNT; i++) {
        double vote = heuristics[i].vote(features, heuristics[i].strength);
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
