/* Each guard names the range that the probability of the jump must lie in, or abstains. The first
 * that has a view decides. */
#include "predictor/guards.h"

#include <math.h>

/* What is left for a side that should never run. To the compiler, zero would be a proof. */
static const double COLD = 0.001;
/* The model is surer than this only where the corpus is too small to have shown it an exception. */
static const double CLAMP = 0.005;
/* Enough for a loop's body to count as hotter than what is around the loop. */
static const double LEAST_TO_GO_ON = 0.6;

typedef struct Range {
    double lowest, highest;
} Range;

static const Range ABSTAIN = {0, 0};

static Range side_between(int side, double lowest, double highest) {
    return side == BRANCH_JUMPED ? (Range){lowest, highest} : (Range){1 - highest, 1 - lowest};
}

static Range surely(int side) {
    return side_between(side, 1 - COLD, 1 - COLD);
}

static Range never_false(const Branch *branch) {
    return branch->test == TEST_NEVER_FALSE ? surely(branch->yes_side) : ABSTAIN;
}

static Range error_path(const Branch *branch) {
    if (branch->idiom == IDIOM_ASSERTED)
        return surely(BRANCH_FELL);
    int side = branch_side_with(branch, TRAIT_RAISES);
    return side == NO_SIDE ? ABSTAIN : surely(!side);
}

static Range counted_loop(const Branch *branch) {
    if (branch->trips == TRIPS_UNKNOWN)
        return ABSTAIN;
    double yes = fmin(fmax(branch_counted_probability(branch), COLD), 1 - COLD);
    return side_between(branch->yes_side, yes, yes);
}

static Range loop_runs(const Branch *branch) {
    int side = branch_side_with(branch, TRAIT_CONTINUES_LOOP);
    return side == NO_SIDE ? ABSTAIN : side_between(side, LEAST_TO_GO_ON, 1);
}

static const struct {
    const char *name;
    Range (*range)(const Branch *branch);
} guards[] = {
    {"never false", never_false},
    {"error path", error_path},
    {"counted loop", counted_loop},
    {"loop runs", loop_runs},
};

static Guarded confine(double probability, Range range, const char *name) {
    double confined = fmin(fmax(probability, range.lowest), range.highest);
    return (Guarded){confined, confined == probability ? NULL : name};
}

Guarded guards_apply(const Branch *branch, double jump_probability) {
    for (size_t i = 0; i < COUNT_OF(guards); i++) {
        Range range = guards[i].range(branch);
        if (range.highest == ABSTAIN.highest)
            continue;
        Guarded guarded = confine(jump_probability, range, guards[i].name);
        if (guarded.guard || range.lowest == range.highest)
            return guarded;
    }
    return confine(jump_probability, (Range){CLAMP, 1 - CLAMP}, "clamp");
}
