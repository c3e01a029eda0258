/* How tier 1 writes its counters.
 *
 * Exact counting adds one to a counter in memory. Decimated counting only reads that counter's
 * line, to see that the event is no first sighting, and counts down a random gap to the next
 * sample. */
#ifndef TVM_VM_INTERPRETER_RECORD_H
#define TVM_VM_INTERPRETER_RECORD_H

#include "vm/interpreter/steps.h"

/* Records anything, if the frame's routine is in tier 1. */
INTERNAL void record_observation(Vm *vm, const Value *base, const Step *step, Observation key);
INTERNAL void record_branch(Vm *vm, const Value *base, uint32_t pc, bool jumped);

/* Records, then runs the step again without recording it. */
INTERNAL Value record_and_redo(Vm *vm, Value *base, Step *step, Observation key);

/* Records a step's branch, then takes that side. */
INTERNAL Value record_and_branch(Vm *vm, Value *base, Step *step, bool jumped);

ALWAYS_INLINE bool records_observations(Recording recording) {
    return recording != RECORD_NOTHING && recording != RECORD_BRANCHES_SLOWLY;
}

/* True when no sample is due. */
ALWAYS_INLINE bool skip_sample(Vm *vm) {
    if (UNLIKELY(vm->sampler.countdown <= 1))
        return false;
    vm->sampler.countdown--;
    return true;
}

/* The quick part of recording; false if record_and_redo has to do it. */
ALWAYS_INLINE bool try_record(Vm *vm, const Step *step, Recording recording, Observation key) {
    if (!records_observations(recording))
        return true;
    if (recording == RECORD_ALL_SLOWLY)
        return false;
    __auto_type way = step->feedback->ways;
    if (UNLIKELY(counter_read(&way->key) != key) && counter_read(&(++way)->key) != key)
        return false;
    if (recording == RECORD_DECIMATED)
        return skip_sample(vm);
    counter_add(&way->count, 1, recording == RECORD_SHARED);
    return true;
}

/* The same for a branch. `site` is 1 where the step's first site is a comparison's. */
ALWAYS_INLINE bool try_record_branch(Vm *vm, const Step *step, Recording recording, int site,
                                     bool jumped) {
    if (recording == RECORD_NOTHING)
        return true;
    if (recording > RECORD_DECIMATED)
        return false;
    uint64_t *count = &step->feedback[site].ways[jumped].count;
    if (recording == RECORD_DECIMATED)
        return LIKELY(counter_read(count)) && skip_sample(vm);
    counter_add(count, 1, recording == RECORD_SHARED);
    return true;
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

ALWAYS_INLINE Observation observe_values(Value left, Value right) {
    return observe_types(KINDS(value_kind(left)), KINDS(value_kind(right)));
}

ALWAYS_INLINE Observation observe_callee(Value function, int64_t count) {
    if (value_is(function, KIND_CLOSURE))
        return observe_call(value_as_closure(function)->routine->target, count);
    if (value_is(function, KIND_NATIVE))
        return observe_call(TARGET_NATIVE + value_as_native(function)->builtin, count);
    return observe_call(TARGET_OTHER, count);
}

/* The same for a frame that is filled in. What compiled code does for a builtin of numbers depends
 * on their kinds. */
ALWAYS_INLINE Observation observe_frame(const Value *callee, int64_t count) {
    Observation seen = observe_callee(callee[FRAME_FUNCTION], count);
    uint64_t builtin = observed_target(seen) - TARGET_NATIVE;
    if (builtin < BUILTIN_MATH_ABS || builtin > BUILTIN_MATH_EXP || count == 0)
        return seen;
    return seen | observe_argument_kinds(KINDS(value_kind(callee[0])),
                                         KINDS(value_kind(callee[count > 1])));
}

#endif
