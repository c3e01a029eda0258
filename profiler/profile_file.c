/* Stored profiles in memory: adding them up, and turning them back into counters. */
#include "profiler/profile_file.h"

#include <jansson.h>
#include <search.h>
#include <stdlib.h>

uint64_t stored_site_events(const StoredSite *site) {
    uint64_t events = count_add(site->sides[false] + site->sides[true], site->others.count);
    for (uint32_t i = 0; i < site->cases.count; i++)
        events = count_add(events, site->cases.items[i].count);
    return events;
}

uint64_t stored_function_events(const StoredFunction *function) {
    uint64_t events = 0;
    for (uint32_t i = 0; i < function->sites.count; i++)
        events = count_add(events, stored_site_events(&function->sites.items[i]));
    return events;
}

void stored_site_add_others(StoredSite *site, StoredCase more) {
    site->others.key |= more.key;
    site->others.count = count_add(site->others.count, more.count);
}

/* Ties go by key, so that the order in which profiles are merged does not show. */
static bool ranks_before(StoredCase a, StoredCase b) {
    return a.count != b.count ? a.count > b.count : a.key < b.key;
}

void stored_site_add_case(StoredSite *site, StoredCase more) {
    uint32_t position = 0;
    while (position < site->cases.count && site->cases.items[position].key != more.key)
        position++;
    if (position == site->cases.count)
        VECTOR_PUSH(site->cases, (StoredCase){more.key, 0});
    StoredCase *cases = site->cases.items;
    more.count = count_add(more.count, cases[position].count);
    for (; position > 0 && ranks_before(more, cases[position - 1]); position--)
        cases[position] = cases[position - 1];
    cases[position] = more;
    if (site->cases.count > STORED_CASE_LIMIT)
        stored_site_add_others(site, cases[--site->cases.count]);
}

static void add_site(StoredSite *sum, const StoredSite *more) {
    for (int side = 0; side < 2; side++)
        sum->sides[side] = count_add(sum->sides[side], more->sides[side]);
    for (uint32_t i = 0; i < more->cases.count; i++)
        stored_site_add_case(sum, more->cases.items[i]);
    stored_site_add_others(sum, more->others);
}

/* Two sites at one pc differ in kind only if a file lies. The earlier one stands. */
static void add_sites(StoredSites *sum, const StoredSites *more) {
    StoredSites before = *sum;
    *sum = (StoredSites){0};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < more->count; i++) {
        const StoredSite *site = &more->items[i];
        for (; kept < before.count && before.items[kept].pc < site->pc; kept++)
            VECTOR_PUSH(*sum, before.items[kept]);
        StoredSite total = {.pc = site->pc, .position = site->position, .kind = site->kind};
        if (kept < before.count && before.items[kept].pc == site->pc)
            total = before.items[kept++];
        if (total.kind == site->kind)
            add_site(&total, site);
        VECTOR_PUSH(*sum, total);
    }
    for (; kept < before.count; kept++)
        VECTOR_PUSH(*sum, before.items[kept]);
    free(before.items);
}

static int compare_targets(const void *a, const void *b) {
    uint64_t first = target_of_identity(((const StoredFunction *)a)->identity);
    uint64_t second = target_of_identity(((const StoredFunction *)b)->identity);
    return (first > second) - (first < second);
}

StoredFunction *profile_file_find(const ProfileFile *file, uint64_t identity) {
    StoredFunction **found =
        tfind(&(StoredFunction){.identity = identity}, &file->index, compare_targets);
    return found ? *found : NULL;
}

void profile_file_add(ProfileFile *file, const StoredFunction *function) {
    StoredFunction *sum = profile_file_find(file, function->identity);
    if (!sum) {
        sum = memory_zeroed(1, sizeof *sum);
        *sum = (StoredFunction){.identity = function->identity,
                                .name = memory_copy_text(function->name),
                                .path = function->path ? memory_copy_text(function->path) : NULL,
                                .line = function->line};
        VECTOR_PUSH(file->functions, sum);
        tsearch(sum, &file->index, compare_targets);
    }
    add_sites(&sum->sites, &function->sites);
    add_sites(&sum->locks, &function->locks);
}

void profile_file_merge(ProfileFile *sum, const ProfileFile *more) {
    sum->whole_run = more->whole_run && (sum->whole_run || sum->runs == 0);
    sum->runs = count_add(sum->runs, more->runs);
    sum->samples = count_add(sum->samples, more->samples);
    sum->ratio = more->ratio > sum->ratio ? more->ratio : sum->ratio;
    for (uint32_t i = 0; i < more->functions.count; i++)
        profile_file_add(sum, more->functions.items[i]);
    if (!sum->layouts)
        sum->layouts = json_object();
    json_object_update_missing(sum->layouts, more->layouts);
}

void stored_function_release(StoredFunction *function) {
    for (uint32_t i = 0; i < function->sites.count; i++)
        free(function->sites.items[i].cases.items);
    free(function->sites.items);
    free(function->locks.items);
    free(function->name);
    free(function->path);
}

static void free_function(void *function) {
    stored_function_release(function);
    free(function);
}

void profile_file_free(ProfileFile *file) {
    tdestroy(file->index, free_function);
    free(file->functions.items);
    json_decref(file->layouts);
    *file = (ProfileFile){0};
}

typedef struct Ranked {
    const StoredFunction *function;
    uint64_t events;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left;
    const Ranked *b = right;
    if (a->events != b->events)
        return a->events > b->events ? -1 : 1;
    return compare_targets(a->function, b->function);
}

const StoredFunction **profile_file_rank(const ProfileFile *file) {
    uint32_t count = file->functions.count;
    Ranked *ranked = memory_zeroed(count, sizeof *ranked);
    for (uint32_t i = 0; i < count; i++)
        ranked[i] =
            (Ranked){file->functions.items[i], stored_function_events(file->functions.items[i])};
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    const StoredFunction **functions = memory_zeroed(count, sizeof *functions);
    for (uint32_t i = 0; i < count; i++)
        functions[i] = ranked[i].function;
    free(ranked);
    return functions;
}

static void fill_feedback(Feedback *feedback, const StoredSite *site, Instruction instruction) {
    if (site->kind == SITE_BRANCH) {
        for (int held = 0; held < 2; held++)
            feedback->ways[branch_way(instruction, held)].count = site->sides[held];
        return;
    }
    StoredSite rest = {.others = site->others};
    for (uint32_t i = 0; i < site->cases.count; i++) {
        if (i < FEEDBACK_WAYS) {
            feedback->ways[i].key = site->cases.items[i].key;
            feedback->ways[i].count = site->cases.items[i].count;
        } else {
            stored_site_add_others(&rest, site->cases.items[i]);
        }
    }
    feedback->overflow = rest.others.key;
    feedback->overflow_count = rest.others.count;
}

Feedback *stored_function_feedback(const StoredFunction *function, const Prototype *prototype) {
    if (function->sites.count == 0 && prototype->site_count > 0)
        return NULL;
    Feedback *feedback = memory_zeroed(prototype->site_count, sizeof *feedback);
    for (uint32_t i = 0; i < function->sites.count; i++) {
        const StoredSite *site = &function->sites.items[i];
        if (site->pc >= prototype->length ||
            opcode_info[prototype->code[site->pc].opcode].site != site->kind) {
            free(feedback);
            return NULL;
        }
        fill_feedback(&feedback[prototype->site_of[site->pc]], site, prototype->code[site->pc]);
    }
    return feedback;
}

uint32_t profile_file_apply(const ProfileFile *file, Prototype *prototype) {
    const StoredFunction *function = profile_file_find(file, prototype->identity);
    Feedback *saved =
        function && !prototype->saved ? stored_function_feedback(function, prototype) : NULL;
    if (saved)
        __atomic_store_n(&prototype->saved, saved, __ATOMIC_RELEASE);
    uint32_t count = saved != NULL;
    for (uint32_t i = 0; i < prototype->child_count; i++)
        count += profile_file_apply(file, prototype->children[i]);
    return count;
}
