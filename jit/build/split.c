/* Gives an inlined function the profile of its calls from here, where that is cleaner than the one
 * that all callers share. */
#include "jit/build/builder.h"

/* Fewer than this say too little of a caller. */
enum { TRUSTED_EVENTS = 16 };

/* What a caller's counts leave out must be this share of the site's events. Less gains little, and
 * may be a rare case of that very caller. */
static const double WORTHWHILE_SHARE = 0.1;

static bool is_cleaner(const SiteProfile *own, const SiteProfile *shared) {
    if (own->executions < TRUSTED_EVENTS || own->others || shared->evidence != EVIDENCE_OBSERVED)
        return false;
    double left_out = 1;
    for (unsigned i = 0; i < shared->case_count; i++)
        for (unsigned j = 0; j < own->case_count; j++)
            if (own->cases[j].key == shared->cases[i].key)
                left_out -= shared->cases[i].share;
    return left_out >= WORTHWHILE_SHARE;
}

void split_profile(Builder *builder, Frame *frame) {
    if (!frame->caller)
        return;
    InlineFrame call = frame->caller->frame;
    const Routine *caller = manifest_pointer(&builder->graph->manifest, call.routine);
    const Feedback *counts =
        builder->request->split_counts(frame->routine, caller->prototype, call.pc);
    if (!counts)
        return;
    const Prototype *prototype = frame->prototype;
    const Profile *shared = frame->profile;
    Arena *arena = &builder->graph->arena;
    size_t bytes = prototype->site_count * sizeof(SiteProfile);
    Profile *own = arena_allocate(arena, sizeof *own);
    *own = *shared;
    own->sites = memcpy(arena_allocate(arena, bytes), shared->sites, bytes);
    frame->profile = own;
    frame->split_sites = arena_allocate(arena, prototype->length * sizeof(bool));
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        uint32_t number = prototype->site_of[pc];
        if (number == NO_SITE)
            continue;
        SiteProfile site = {0};
        profile_read_site(&site, &counts[number], opcode_info[prototype->code[pc].opcode].site);
        if (!is_cleaner(&site, &shared->sites[number]))
            continue;
        own->sites[number] = site;
        frame->split_sites[pc] = true;
        explain_split(builder, frame, pc, &shared->sites[number]);
    }
}
