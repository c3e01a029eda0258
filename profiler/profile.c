/* Profiles from tier 1's counters. Decimated counters are already scaled by their ratio, so exact
 * and decimated ones are read alike. */
#include "profiler/profile.h"

#include <math.h>
#include <stdlib.h>

/* A site's saved counts weigh as much as this many events of the present run, at most. So a profile
 * that is wrong is outweighed within a few compilations. */
enum { SAVED_WEIGHT = 4096 };

Profile *profile_new(Prototype *prototype) {
    Profile *profile = memory_zeroed(1, sizeof *profile);
    profile->prototype = prototype;
    profile->sites = memory_zeroed(prototype->site_count, sizeof *profile->sites);
    profile->frequencies = memory_zeroed(prototype->length, sizeof *profile->frequencies);
    for (uint32_t site = 0; site < prototype->site_count; site++)
        profile->sites[site] = (SiteProfile){.jump_probability = 0.5, .model_probability = -1};
    return profile;
}

Profile *profile_without_evidence(Prototype *prototype) {
    Profile *profile = profile_new(prototype);
    profile_propagate_frequencies(profile);
    return profile;
}

void profile_free(Profile *profile) {
    if (!profile)
        return;
    free(profile->sites);
    free(profile->frequencies);
    free(profile);
}

uint64_t profile_count_events(const Feedback *feedback) {
    uint64_t events = feedback->overflow_count;
    for (int way = 0; way < FEEDBACK_WAYS; way++)
        events += feedback->ways[way].count;
    return events;
}

void profile_add_case(SiteProfile *site, Observation key, double share) {
    unsigned position = site->case_count++;
    for (; position > 0 && site->cases[position - 1].share < share; position--)
        site->cases[position] = site->cases[position - 1];
    site->cases[position] = (ProfileCase){key, share};
}

void profile_read_site(SiteProfile *site, const Feedback *feedback, SiteKind kind) {
    uint64_t events = profile_count_events(feedback);
    site->evidence = EVIDENCE_OBSERVED;
    site->executions = (double)events;
    if (events == 0)
        return;
    if (kind == SITE_BRANCH) {
        site->jump_probability = (double)feedback->ways[BRANCH_JUMPED].count / site->executions;
        return;
    }
    for (int way = 0; way < FEEDBACK_WAYS && feedback->ways[way].key; way++)
        profile_add_case(site, feedback->ways[way].key,
                         (double)feedback->ways[way].count / site->executions);
    site->others = feedback->overflow;
}

/* Rounds up, since only what never happened may count as zero. */
static uint64_t scaled(uint64_t count, uint64_t events) {
    return events > SAVED_WEIGHT ? (uint64_t)ceil((double)count / (double)events * SAVED_WEIGHT)
                                 : count;
}

static void add_saved(Feedback *feedback, const Feedback *saved, SiteKind kind) {
    uint64_t events = profile_count_events(saved);
    feedback->overflow |= saved->overflow;
    feedback->overflow_count += scaled(saved->overflow_count, events);
    for (int i = 0; i < FEEDBACK_WAYS; i++) {
        Observation key = saved->ways[i].key;
        uint64_t count = scaled(saved->ways[i].count, events);
        int way = kind == SITE_BRANCH ? i : 0;
        while (way < FEEDBACK_WAYS && feedback->ways[way].key && feedback->ways[way].key != key)
            way++;
        if (way < FEEDBACK_WAYS) {
            feedback->ways[way].key = key;
            feedback->ways[way].count += count;
        } else {
            feedback->overflow |= key;
            feedback->overflow_count += count;
        }
    }
}

Feedback profile_counts(const Prototype *prototype, uint32_t pc) {
    const Feedback *shared = COUNTERS_IF_ANY(prototype->feedback);
    const Feedback *saved = COUNTERS_IF_ANY(prototype->saved);
    uint32_t site = prototype->site_of[pc];
    Feedback feedback = shared ? feedback_read(&shared[site]) : (Feedback){0};
    if (saved) {
        Feedback earlier = feedback_read(&saved[site]);
        add_saved(&feedback, &earlier, opcode_info[prototype->code[pc].opcode].site);
    }
    return feedback;
}

Profile *profile_from_counters(Prototype *prototype) {
    Profile *profile = profile_new(prototype);
    bool has_counts = COUNTERS_IF_ANY(prototype->feedback) || COUNTERS_IF_ANY(prototype->saved);
    for (uint32_t pc = 0; has_counts && pc < prototype->length; pc++) {
        if (prototype->site_of[pc] == NO_SITE)
            continue;
        Feedback feedback = profile_counts(prototype, pc);
        profile_read_site(&profile->sites[prototype->site_of[pc]], &feedback,
                          opcode_info[prototype->code[pc].opcode].site);
    }
    profile_propagate_frequencies(profile);
    return profile;
}

/* They count as predictions, so that even 0 or 1 leaves both sides in the compiled code. */
static void apply_forced(Profile *profile) {
    const Prototype *prototype = profile->prototype;
    for (uint32_t index = 0; index < prototype->site_count; index++) {
        SiteProfile *site = &profile->sites[index];
        if (prototype->forced[index] < 0)
            continue;
        site->evidence = EVIDENCE_PREDICTED;
        site->jump_probability = prototype->forced[index];
        site->guard = site->model_probability >= 0 ? "override" : NULL;
    }
    profile_propagate_frequencies(profile);
}

Profile *profile_make(ProfileSource *source, Prototype *prototype) {
    Profile *profile =
        (COUNTERS_IF_ANY(prototype->saved) ? profile_from_counters : source)(prototype);
    if (prototype->forced)
        apply_forced(profile);
    return profile;
}
