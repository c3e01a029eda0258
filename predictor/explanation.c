/* Judges a branch as a run would, and collects what moved the result. */
#include "predictor/explanation.h"

#include "predictor/heuristics.h"
#include "profiler/sites.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_strength(const void *a, const void *b) {
    const Cause *first = a;
    const Cause *second = b;
    double difference = fabs(second->log_odds) - fabs(first->log_odds);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : strcmp(first->name, second->name);
}

/* Returns the log-odds that it has shared out, which are `weight` times the heuristics'. */
static double add_votes(Explanation *explanation, const BranchPrediction *votes, double weight) {
    Instruction instruction = explanation->prototype->code[explanation->pc];
    double sum = 0;
    for (unsigned i = 0; weight != 0 && i < votes->reason_count; i++) {
        double vote = site_orient(instruction, votes->reasons[i].jump_probability);
        Cause cause = {votes->reasons[i].heuristic, vote, weight * log(vote / (1 - vote))};
        explanation->causes[explanation->cause_count++] = cause;
        sum += cause.log_odds;
    }
    return sum;
}

static void add_contributions(Explanation *explanation, const Model *model,
                              const Features *features, const BranchPrediction *votes) {
    uint32_t count = model->header->feature_count;
    double sign = explanation->outcome_is_yes ? 1 : -1;
    Contribution *contributions = memory_zeroed(count + 1, sizeof *contributions);
    explanation->start = sign * model_explain(model, features, contributions);
    for (uint32_t i = 0; i < count; i++) {
        const ModelFeature *feature = &model->features[i];
        Cause cause = {feature->name, contributions[i].value, sign * contributions[i].log_odds};
        if (strcmp(feature->name, FEATURE_PRIOR) == 0)
            cause.log_odds -= add_votes(explanation, votes, feature->weight);
        if (cause.log_odds != 0)
            explanation->causes[explanation->cause_count++] = cause;
    }
    free(contributions);
}

Explanation explanation_make(const Judge *judge, Extractor *extractor, uint32_t pc) {
    const Prototype *prototype = extractor->survey.prototype;
    Instruction instruction = prototype->code[pc];
    const Branch *branch = extractor_branch(extractor, pc);
    BranchPrediction votes = heuristics_predict(branch);
    SiteProfile site = {0};
    judge_branch(judge, extractor, pc, &site);
    Explanation explanation = {
        .prototype = prototype,
        .pc = pc,
        .predicted = site_orient(instruction, site.jump_probability),
        .model = judge->by_heuristics ? -1 : site_orient(instruction, site.model_probability),
        .guard = site.guard,
        .heuristics = site_orient(instruction, votes.jump_probability),
        .outcome_is_yes = site_orient(instruction, branch_orient(branch, 1)) == 1,
    };
    uint32_t features = judge->by_heuristics ? 0 : judge->model.header->feature_count;
    explanation.causes = memory_zeroed(HEURISTIC_COUNT + features, sizeof(Cause));
    if (judge->by_heuristics)
        add_votes(&explanation, &votes, 1);
    else
        add_contributions(&explanation, &judge->model, &extractor->features, &votes);
    qsort(explanation.causes, explanation.cause_count, sizeof(Cause), compare_strength);
    return explanation;
}
