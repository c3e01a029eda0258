/* Puts the predictions together as a Profile. */
#include "predictor/predictor.h"

#include "predictor/heuristics.h"
#include "predictor/program.h"

#include <stdlib.h>

static void predict_branches(const Terms *terms, Profile *profile) {
    const Prototype *prototype = terms->prototype;
    BranchFeatures *features = features_extract(terms);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        if (opcode_info[prototype->code[pc].opcode].site != SITE_BRANCH)
            continue;
        uint32_t site = prototype->site_of[pc];
        profile->sites[site].evidence = EVIDENCE_PREDICTED;
        profile->sites[site].jump_probability =
            heuristics_predict(&features[site]).jump_probability;
    }
    free(features);
}

Profile *predictor_profile(Prototype *prototype) {
    Profile *profile = profile_new(prototype);
    Terms terms = terms_build(prototype);
    predict_branches(&terms, profile);
    program_predict(&terms, profile);
    terms_free(&terms);
    profile_propagate_frequencies(profile);
    return profile;
}
