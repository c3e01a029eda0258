#include "vm/interpreter/record.h"

#include "vm/runtime/audit.h"

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* Gaps are uniform from 1 to 2 * ratio - 1. Their mean is the ratio, and since every length occurs,
 * the samples cannot fall in step with a periodic loop. */
static void draw_gap(struct Sampler *sampler) {
    uint64_t range = 2 * (uint64_t)sampler->ratio - 1;
    sampler->countdown = 1 + (int32_t)((next_random(&sampler->generator) >> 32) * range >> 32);
}

void vm_set_sampling(Vm *vm, uint32_t ratio, uint64_t seed) {
    vm->sampler = (struct Sampler){.ratio = ratio, .generator = seed};
    draw_gap(&vm->sampler);
}

static void count_event(Vm *vm, uint64_t *count) {
    if (vm->counting == COUNTING_EXACT) {
        counter_add(count, 1, vm->shares_counters);
    } else if (counter_read(count) == 0) {
        counter_add(count, 1, vm->shares_counters);
        vm->samples++;
    } else if (!skip_sample(vm)) {
        counter_add(count, vm->sampler.ratio, vm->shares_counters);
        vm->samples++;
        draw_gap(&vm->sampler);
    }
}

static bool is_profiled(const Routine *routine) {
    return routine->header.flags & ROUTINE_PROFILED;
}

void record_observation(Vm *vm, const Value *base, const Step *step, Observation key) {
    const Routine *routine = frame_routine(base);
    if (vm->audits_outcomes) {
        uint32_t pc = routine_pc(routine, step);
        audit_observation(vm, &routine->details->audit->sites[pc],
                          routine->prototype->code[pc].opcode, key);
    }
    if (!is_profiled(routine))
        return;
    Feedback *feedback = step->feedback;
    for (int i = 0; i < FEEDBACK_WAYS; i++) {
        if (counter_claim(&feedback->ways[i].key, key)) {
            count_event(vm, &feedback->ways[i].count);
            return;
        }
    }
    counter_set_bits(&feedback->overflow, key);
    count_event(vm, &feedback->overflow_count);
}

void record_branch(Vm *vm, const Value *base, uint32_t pc, bool jumped) {
    const Routine *routine = frame_routine(base);
    const Prototype *prototype = routine->prototype;
    uint32_t site = prototype->site_of[pc];
    if (vm->audits_branches)
        counter_add_own(&routine->details->audit->sites[pc].sides[jumped]);
    if (is_profiled(routine))
        count_event(vm, &COUNTERS_IF_ANY(prototype->feedback)[site].ways[jumped].count);
}

Value record_and_redo(Vm *vm, Value *base, Step *step, Observation key) {
    record_observation(vm, base, step, key);
    return step_handlers[step_handler(step_kind(step), RECORD_BRANCHES_SLOWLY)](vm, base, step);
}

Value record_and_branch(Vm *vm, Value *base, Step *step, bool jumped) {
    const Routine *routine = frame_routine(base);
    uint32_t pc = routine_pc(routine, step);
    if (!instruction_jumps(routine->prototype->code[pc]))
        pc++; /* a comparison, with the branch after it */
    record_branch(vm, base, pc, jumped);
    if (!jumped)
        return run_next(vm, base, step);
    return step->jump > 0 ? run(vm, base, step_target(step)) : take_back_edge(vm, base, step);
}

void routines_share_counters(Vm *vm) {
    uint32_t count = 0;
    Routine *const *routines = routines_all(vm, &count);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; routines[i]->steps && j < routines[i]->details->step_count; j++) {
            Step *step = &routines[i]->steps[j];
            if (step->handler == step_handler(step_kind(step), RECORD_EXACT))
                step->handler = step_handler(step_kind(step), RECORD_SHARED);
        }
    }
}
