/* Decimation: which stretches of a function tier 1 counts.
 *
 * A stretch runs from a function's entry or a back edge to that frame's next back edge or its
 * return. A decimated routine has a twin of each step. The steps themselves only watch for what is
 * new (see record.h); the twins count everything, and their back edges lead back to the steps. So
 * taking a sample is starting a stretch among the twins.
 *
 * The entry and each loop take one stretch, at random, out of every `ratio` in a row. Every stretch
 * is thus equally likely to be taken whatever the period of the program, and the number of samples
 * does not vary. The gaps ride on the countdown that the tier policy needs anyway, so a stretch
 * that is not taken costs nothing. */
#ifndef TVM_VM_INTERPRETER_DECIMATION_H
#define TVM_VM_INTERPRETER_DECIMATION_H

#include "vm/interpreter/steps.h"

static inline bool routine_is_decimated(const Vm *vm, const Routine *routine) {
    return vm->counting == COUNTING_DECIMATED && routine->header.flags & ROUTINE_PROFILED;
}

static inline bool step_is_twin(const Routine *routine, const Step *step) {
    return step >= routine->steps + routine->details->step_count;
}

static inline Step *step_twin(const Routine *routine, Step *step) {
    return step + routine->details->step_count;
}

/* Uniform from 0 to `bound` - 1, which is below 2^32. */
static inline uint32_t decimation_draw(Vm *vm, uint64_t bound) {
    uint64_t bits = vm->decimation.generator;
    vm->decimation.generator = bits * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((bits >> 32) * bound >> 32);
}

/* Makes the twins of a routine that enters tier 1, and starts its gaps. */
INTERNAL void decimation_start(Routine *routine);

/* Renews a countdown that has run out, that of `loop` or, without one, the routine's own. Visits
 * the tier policy if that is due. Returns whether the stretch that begins now is a sample. */
INTERNAL bool decimation_renew(Vm *vm, Routine *routine, Loop *loop);

/* The events from one sample to the next, which lies anywhere in the next block. */
ALWAYS_INLINE int32_t draw_gap(Vm *vm, Pace *pace) {
    int32_t position = 1 + (int32_t)decimation_draw(vm, vm->decimation.ratio);
    int32_t gap = pace->block_rest + position;
    pace->block_rest = (int32_t)vm->decimation.ratio - position;
    return gap;
}

/* The same where a sample is due, and the next one comes before the policy's visit. Otherwise it
 * does nothing and returns false. */
ALWAYS_INLINE bool decimation_try_renew(Vm *vm, int32_t *countdown, Pace *pace) {
    if (!pace->has_gap || pace->to_sample > 0 ||
        pace->to_visit < 2 * (int32_t)vm->decimation.ratio ||
        vm->samples >= vm->decimation.next_review)
        return false;
    *countdown = draw_gap(vm, pace);
    pace->to_visit -= *countdown;
    return true;
}

#endif
