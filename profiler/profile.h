/* The Profile: all that the compiler knows about how a function behaves.
 *
 * Counters and the predictor both produce it, and the compiler never asks which did. It only asks
 * how sure each site is: an observed fact becomes a guard, a predicted one a fast path beside a
 * generic one. A profile refers to no heap object. */
#ifndef TVM_PROFILER_PROFILE_H
#define TVM_PROFILER_PROFILE_H

#include "vm/bytecode/feedback.h"

typedef enum Evidence { EVIDENCE_NONE, EVIDENCE_PREDICTED, EVIDENCE_OBSERVED } Evidence;

typedef struct ProfileCase {
    Observation key;
    double share;
} ProfileCase;

typedef struct SiteProfile {
    Evidence evidence;
    /* Observed: an estimate of the executions, zero only if the site never ran. */
    double executions;
    /* Branches. Exactly 0 or 1 only if forced, or if the other side was observed never to happen;
     * 0.5 without evidence or executions. */
    double jump_probability;
    /* Branches that a model predicted: its raw probability of the jump, else negative; and the name
     * of the guard that corrected it, a static string, or NULL. */
    double model_probability;
    const char *guard;
    /* Other sites, by falling share. */
    unsigned case_count;
    ProfileCase cases[FEEDBACK_WAYS];
    Observation others; /* what was seen besides, or-ed together; zero if `cases` is complete */
} SiteProfile;

typedef struct Profile {
    Prototype *prototype;
    SiteProfile *sites;  /* by site */
    double *frequencies; /* by pc: executions for each call of the function */
} Profile;

/* A profile that says nothing. Its frequencies are not yet set. */
Profile *profile_new(Prototype *prototype);

/* The same with frequencies: that of --profile=none. */
Profile *profile_without_evidence(Prototype *prototype);

/* What tier 1 has counted so far and what was saved of an earlier run, with frequencies. It says
 * nothing if there is neither. */
Profile *profile_from_counters(Prototype *prototype);

/* Derives `frequencies` from the branch probabilities. All are finite. */
void profile_propagate_frequencies(Profile *profile);

/* Keeps the cases in order. Among equal shares, the earlier stays first. */
void profile_add_case(SiteProfile *site, Observation key, double share);

/* Fills in a site that has no cases yet. */
void profile_read_site(SiteProfile *site, const Feedback *feedback, SiteKind kind);

/* What tier 1 has counted at a site, and what was saved of it. */
Feedback profile_counts(const Prototype *prototype, uint32_t pc);

/* The sum of a site's counters. */
uint64_t profile_count_events(const Feedback *feedback);

void profile_free(Profile *profile);

static inline const SiteProfile *profile_site(const Profile *profile, uint32_t pc) {
    return &profile->sites[profile->prototype->site_of[pc]];
}

/* Makes a complete profile, for the caller to free. There is one such function per mode. */
typedef Profile *ProfileSource(Prototype *prototype);

/* From `source`, unless the function has saved counts: they come first in every mode. Forced
 * probabilities come before both. */
Profile *profile_make(ProfileSource *source, Prototype *prototype);

#endif
