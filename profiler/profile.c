/* Profiles from tier 1's counters. Decimated counters are already scaled by their ratio, so exact
 * and decimated ones are read alike. */
#include "profiler/profile.h"

#include <stdlib.h>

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

static void read_site(SiteProfile *site, const Feedback *feedback, SiteKind kind) {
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

Profile *profile_from_counters(Prototype *prototype) {
    Profile *profile = profile_new(prototype);
    const Feedback *shared = COUNTERS_IF_ANY(prototype->feedback);
    for (uint32_t pc = 0; shared && pc < prototype->length; pc++) {
        uint32_t site = prototype->site_of[pc];
        if (site == NO_SITE)
            continue;
        Feedback feedback = feedback_read(&shared[site]);
        read_site(&profile->sites[site], &feedback, opcode_info[prototype->code[pc].opcode].site);
    }
    profile_propagate_frequencies(profile);
    return profile;
}
