/* Features, model and guards, one after the other. */
#include "predictor/judge.h"

#include "predictor/guards.h"
#include "predictor/heuristics.h"
#include "vm/bytecode/chunk.h"

void judge_branch(const Judge *judge, Extractor *extractor, uint32_t pc, SiteProfile *site) {
    const Branch *branch = extractor_branch(extractor, pc);
    site->evidence = EVIDENCE_PREDICTED;
    if (judge->by_heuristics) {
        site->jump_probability = heuristics_predict(branch).jump_probability;
        site->model_probability = -1;
        return;
    }
    extractor_describe(extractor, branch);
    site->model_probability =
        branch_orient(branch, model_predict(&judge->model, &extractor->features));
    Guarded guarded = guards_apply(branch, site->model_probability);
    site->jump_probability = guarded.jump_probability;
    site->guard = guarded.guard;
}

void judge_branches(const Terms *terms, Profile *profile) {
    const Prototype *prototype = terms->prototype;
    uint32_t pc = 0;
    while (pc < prototype->length && !branch_is_at(prototype, pc))
        pc++;
    if (pc == prototype->length)
        return;
    Judge judge = prototype->chunk->judge ? *prototype->chunk->judge : judge_built_in();
    Extractor extractor = extractor_open(terms);
    for (; pc < prototype->length; pc++)
        if (branch_is_at(prototype, pc))
            judge_branch(&judge, &extractor, pc, &profile->sites[prototype->site_of[pc]]);
    extractor_close(&extractor);
}
