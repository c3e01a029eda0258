/* How tier 1 writes its counters.
 *
 * Exact counting adds one for each event. Decimated counting does the same until a counter has
 * reached Decimation.exact_events. From then on its case is *familiar*: only the twins count it, by
 * the ratio (see decimation.h). A step keeps its familiar sides and the cues of its first two
 * familiar cases, and Vm.familiar has those of later ones, so that they pass without touching a
 * counter. Anything else comes here, which is why nothing that happens even once is missed.
 *
 * A step with just one familiar case is *settled*: its handler takes only that case, and goes back
 * to watching at any other. Where that is the handler's fast path anyway, it makes no test at all.
 */
#ifndef TVM_VM_INTERPRETER_RECORD_H
#define TVM_VM_INTERPRETER_RECORD_H

#include "vm/interpreter/sighting.h"

/* Both record anything, if the frame's routine is in tier 1. The branch is that of instruction
 * `pc`, and the result tells whether its side is familiar. */
INTERNAL void record_observation(Vm *vm, const Value *base, Step *step, Sighting seen);
INTERNAL bool record_branch(Vm *vm, const Routine *routine, uint32_t pc, bool jumped,
                            bool is_sample);

/* Records, then runs the step again without recording it. A settled step only starts watching. */
INTERNAL Value record_and_redo(Vm *vm, Value *base, Step *step);

/* Records a step's branch, then takes that side. */
INTERNAL Value record_and_branch(Vm *vm, Value *base, Step *step, bool jumped);

/* Gives each step the handler that its routine's state calls for. It forgets its cues.
 */
INTERNAL void routine_choose_handlers(const Vm *vm, const Routine *routine);

ALWAYS_INLINE bool records_observations(Recording recording) {
    return recording != RECORD_NOTHING && recording != RECORD_BRANCHES_SLOWLY;
}

ALWAYS_INLINE bool only_watches(Recording recording) {
    return recording == RECORD_WATCHING || recording == RECORD_SETTLED;
}

/* What a sample adds to a counter that stands at `count`. Among threads, each write takes the
 * counter's cache line from another core. So once it has many samples, it takes only some, at
 * random, and those count for the rest. */
ALWAYS_INLINE uint64_t sample_weight(Vm *vm, uint64_t count) {
    /* Each step adds an error of about 4% at its worst, which then fades. */
    enum { THINNED_SAMPLES = 1024, THINNING_BITS = 3, THINNER_SAMPLES = 16384, THINNER_BITS = 6 };
    struct Decimation *decimation = &vm->decimation;
    if (LIKELY(!vm->shares_counters) || decimation->ratio == 1 ||
        count < decimation->ratio * THINNED_SAMPLES)
        return decimation->ratio;
    decimation->thinning = decimation->thinning * 6364136223846793005U + 1442695040888963407U;
    int bits = count < decimation->ratio * THINNER_SAMPLES ? THINNING_BITS : THINNER_BITS;
    return decimation->thinning >> (64 - bits) ? 0 : decimation->ratio << bits;
}

ALWAYS_INLINE bool try_count(Vm *vm, uint64_t *count, Recording recording) {
    if (recording != RECORD_SAMPLE) {
        counter_add(count, 1, recording == RECORD_SHARED);
        return true;
    }
    uint64_t before = counter_read(count);
    if (UNLIKELY(before < vm->decimation.exact_events || before >= COUNT_LIMIT / 2))
        return false;
    uint64_t weight = sample_weight(vm, before);
    if (weight) {
        counter_add(count, weight, vm->shares_counters);
        vm->samples++;
    }
    return true;
}

ALWAYS_INLINE uint64_t familiar_tag(const Step *step, Cue cue) {
    return (uintptr_t)step ^ (uint64_t)cue << 32;
}

/* The one entry that can hold a tag. */
ALWAYS_INLINE uint64_t *familiar_entry(Vm *vm, const Step *step, Cue cue) {
    return &vm->familiar[(cue * 0x9E3779B1U + (uint32_t)(uintptr_t)step) * 0x85EBCA6BU >>
                         (32 - FAMILIAR_BITS)];
}

/* The quick part of recording; false if record_and_redo has to do it. The site's keys differ only
 * in the bits `varying`. */
ALWAYS_INLINE bool try_record_part(Vm *vm, const Step *step, Recording recording, Sighting seen,
                                   Observation varying) {
    enum { QUICK_WAYS = 4 };
    if (!records_observations(recording))
        return true;
    if (recording == RECORD_SETTLED)
        return LIKELY(seen.cue == step->cues[0]);
    if (recording == RECORD_WATCHING)
        return LIKELY(seen.cue == step->cues[0]) || LIKELY(seen.cue == step->cues[1]) ||
               *familiar_entry(vm, step, seen.cue) == familiar_tag(step, seen.cue);
    if (recording == RECORD_ALL_SLOWLY)
        return false;
    __auto_type ways = step->feedback->ways;
#pragma GCC unroll 4
    for (int i = 0; i < QUICK_WAYS; i++)
        if (LIKELY((counter_read(&ways[i].key) & varying) == (seen.key & varying)))
            return try_count(vm, &ways[i].count, recording);
    return false;
}

ALWAYS_INLINE bool try_record(Vm *vm, const Step *step, Recording recording, Sighting seen) {
    return try_record_part(vm, step, recording, seen, ~(Observation)0);
}

/* The same for the only case on which a step may settle: see step_settles_on in record.c. */
ALWAYS_INLINE bool try_record_usual(Vm *vm, const Step *step, Recording recording, Sighting seen) {
    return recording == RECORD_SETTLED || try_record(vm, step, recording, seen);
}

/* The same for a branch. `site` is 1 where the step's first site is a comparison's. */
ALWAYS_INLINE bool try_record_branch(Vm *vm, const Step *step, Recording recording, int site,
                                     bool jumped) {
    if (recording == RECORD_NOTHING)
        return true;
    if (only_watches(recording))
        return LIKELY(step->is_side_familiar[jumped]);
    if (recording >= RECORD_BRANCHES_SLOWLY)
        return false;
    return try_count(vm, &step->feedback[site].ways[jumped].count, recording);
}

/* Ends a step that may jump forward. Each side has a dispatch of its own, for the CPU to predict.
 */
ALWAYS_INLINE Value branch(Vm *vm, Value *base, Step *step, Recording recording, int site,
                           bool jumped) {
    if (jumped) {
        if (!try_record_branch(vm, step, recording, site, true))
            return record_and_branch(vm, base, step, true);
        return run(vm, base, step_target(step));
    }
    if (!try_record_branch(vm, step, recording, site, false))
        return record_and_branch(vm, base, step, false);
    return run_next(vm, base, step);
}

#endif
