/* Gives each branch its probability: by a model and the guards, or by the heuristics alone. */
#ifndef TVM_PREDICTOR_JUDGE_H
#define TVM_PREDICTOR_JUDGE_H

#include "predictor/model.h"
#include "profiler/profile.h"

/* Nothing changes it once it is in use, so any thread may read it. */
typedef struct Judge {
    bool by_heuristics;
    bool branches_only; /* types, shapes and callees are left without evidence */
    Model model;
} Judge;

static inline Judge judge_built_in(void) {
    return (Judge){.model = model_built_in()};
}

/* Fills in the branch's part of `site`. With a model, its features are left in the extractor. */
void judge_branch(const Judge *judge, Extractor *extractor, uint32_t pc, SiteProfile *site);

/* All of a function's branches, by its chunk's judge. */
void judge_branches(const Terms *terms, Profile *profile);

#endif
