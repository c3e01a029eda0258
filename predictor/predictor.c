/* Puts the predictions together as a Profile. */
#include "predictor/predictor.h"

#include "predictor/judge.h"
#include "predictor/program.h"
#include "vm/bytecode/chunk.h"

Profile *predictor_profile(Prototype *prototype) {
    Profile *profile = profile_new(prototype);
    Terms terms = terms_build(prototype);
    judge_branches(&terms, profile);
    const Judge *judge = prototype->chunk->judge;
    if (!judge || !judge->branches_only)
        program_predict(&terms, profile);
    terms_free(&terms);
    profile_propagate_frequencies(profile);
    return profile;
}
