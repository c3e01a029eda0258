/* What a unit's maker knew, for a state that reuses the unit.
 *
 * Reused code skips the interpreter, so that state has neither seen the function's profile nor its
 * guards fail. If it compiles the function again, it must not forget the one or repeat the other.
 * Threads share their counters anyway; a later run gets the profile as saved counts. */
#include "jit/compiler.h"
#include "vm/interpreter/interpreter.h"

void lessons_note_history(Unit *unit, const uint64_t *answers) {
    static const SiteHistory blank;
    for (LinkIndex link = 0; link < unit->manifest.entries.count; link++) {
        const Routine *routine = unit_routine(unit, answers, link);
        for (uint32_t pc = 0; routine && pc < routine->prototype->length; pc++) {
            SiteHistory history = policy_history(routine, pc);
            if (memcmp(&history, &blank, sizeof history) != 0)
                VECTOR_PUSH(unit->lessons, (Lesson){link, pc, history});
        }
    }
}

static void note_share(Unit *unit, Sighting sighting, const SiteProfile *site, double share) {
    sighting.count = (uint64_t)(share * site->executions + 0.5);
    if (share > 0)
        VECTOR_PUSH(unit->sightings, sighting);
}

static void note_site(Unit *unit, LinkIndex link, const Profile *profile, uint32_t pc) {
    uint32_t number = profile->prototype->site_of[pc];
    const SiteProfile *site = &profile->sites[number];
    if (site->evidence != EVIDENCE_OBSERVED || site->executions == 0)
        return;
    if (opcode_info[profile->prototype->code[pc].opcode].site == SITE_BRANCH) {
        for (uint64_t side = BRANCH_FELL; side <= BRANCH_JUMPED; side++)
            note_share(unit, (Sighting){link, number, SIGHTING_OF_SIDE, side, 0}, site,
                       side == BRANCH_JUMPED ? site->jump_probability : 1 - site->jump_probability);
        return;
    }
    double rest = 1;
    for (unsigned i = 0; i < site->case_count; i++) {
        note_share(unit, (Sighting){link, number, SIGHTING_OF_CASE, site->cases[i].key, 0}, site,
                   site->cases[i].share);
        rest -= site->cases[i].share;
    }
    if (site->others)
        note_share(unit, (Sighting){link, number, SIGHTING_OF_OTHERS, site->others, 0}, site, rest);
}

void lessons_note_profiles(Unit *unit, const uint64_t *answers, const ProfileList *profiles) {
    for (LinkIndex link = 0; link < unit->manifest.entries.count; link++) {
        const Routine *routine = unit_routine(unit, answers, link);
        for (uint32_t i = 0; routine && i < profiles->count; i++) {
            const Prototype *prototype = profiles->items[i]->prototype;
            for (uint32_t pc = 0; prototype == routine->prototype && pc < prototype->length; pc++)
                if (prototype->site_of[pc] != NO_SITE)
                    note_site(unit, link, profiles->items[i], pc);
        }
    }
}

static uint64_t *counter_for(Feedback *feedback, const Sighting *sighting) {
    if (sighting->kind == SIGHTING_OF_SIDE)
        return &feedback->ways[sighting->key].count;
    for (int way = 0; sighting->kind == SIGHTING_OF_CASE && way < FEEDBACK_WAYS; way++)
        if (counter_claim(&feedback->ways[way].key, sighting->key))
            return &feedback->ways[way].count;
    counter_set_bits(&feedback->overflow, sighting->key);
    return &feedback->overflow_count;
}

/* Several units may tell of the same events, so the highest count stands, not the sum. */
static void learn_profiles(const Binding *binding) {
    const Unit *unit = binding->unit;
    for (uint32_t i = 0; i < unit->sightings.count; i++) {
        const Sighting *sighting = &unit->sightings.items[i];
        const Routine *routine = value_as_pointer(binding->code.links[sighting->routine]);
        Prototype *prototype = routine->prototype;
        uint64_t *counter = counter_for(
            &COUNTERS_MADE(prototype->saved, prototype->site_count)[sighting->site], sighting);
        uint64_t known = counter_read(counter);
        if (known < sighting->count)
            counter_add(counter, sighting->count - known, true);
    }
}

static void learn_history(const Binding *binding) {
    const Unit *unit = binding->unit;
    for (uint32_t i = 0; i < unit->lessons.count; i++) {
        const Lesson *lesson = &unit->lessons.items[i];
        SiteHistory *own = policy_history_place(
            value_as_pointer(binding->code.links[lesson->routine]), lesson->pc);
        if (own->failures <= lesson->history.failures)
            *own = lesson->history;
    }
}

/* When a guard fails, the interpreter has to record what it met. */
static void start_profiling(Vm *vm, const Binding *binding) {
    for (LinkIndex link = 0; link < binding->unit->manifest.entries.count; link++) {
        Routine *routine = unit_routine(binding->unit, binding->code.links, link);
        if (routine && (COUNTERS_IF_ANY(routine->prototype->feedback) ||
                        COUNTERS_IF_ANY(routine->prototype->saved)))
            routine_start_profiling(vm, routine);
    }
}

void lessons_learn(Vm *vm, const Binding *binding) {
    learn_history(binding);
    if (vm->counting == COUNTING_OFF)
        return;
    if (binding->unit->is_from_cache)
        learn_profiles(binding);
    start_profiling(vm, binding);
}
