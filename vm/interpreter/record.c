/* The slow paths of counting, which see every case that is not yet familiar: see record.h. */
#include "vm/interpreter/record.h"

#include "vm/interpreter/decimation.h"
#include "vm/interpreter/split.h"
#include "vm/runtime/audit.h"

/* A case without a way takes the weakest one with a chance of one in this many times its count. So
 * a frequent latecomer gets in and stays, while rare ones only push each other out. */
enum { EVICTION_PATIENCE = 4 };

/* Counters up to this size are made without asking, as other bookkeeping is. */
enum { SMALL_COUNTER_BYTES = 1 << 20 };

static bool is_profiled(const Routine *routine) {
    return routine->header.flags & ROUTINE_PROFILED;
}

static bool is_familiar(const Vm *vm, const uint64_t *count) {
    return vm->counting == COUNTING_DECIMATED && counter_read(count) >= vm->decimation.exact_events;
}

/* How many events this one stands for. */
static uint32_t weigh_event(Vm *vm, const uint64_t *count, bool is_sample) {
    uint32_t weight = !is_familiar(vm, count) ? 1 : is_sample ? vm->decimation.ratio : 0;
    vm->samples += weight > 0;
    return weight;
}

static void add_weight(const Vm *vm, uint64_t *count, uint64_t weight) {
    uint64_t before = counter_read(count);
    if (weight > 0 && before < COUNT_LIMIT)
        counter_add(count, count_add(before, weight) - before, vm->shares_counters);
}

/* Returns the counter that gets the event's weight. The site's total is the same either way. */
static uint64_t *evict_or_overflow(Vm *vm, Feedback *feedback, Observation key, uint32_t weight) {
    __auto_type weakest = feedback->ways;
    for (int i = 1; i < FEEDBACK_WAYS; i++)
        if (counter_read(&feedback->ways[i].count) <= counter_read(&weakest->count))
            weakest = &feedback->ways[i];
    uint64_t odds = EVICTION_PATIENCE * counter_read(&weakest->count) / weight;
    if (odds >= UINT32_MAX || decimation_draw(vm, (uint32_t)odds + 1) != 0)
        return &feedback->overflow_count;
    counter_set_bits(&feedback->overflow, counter_replace(&weakest->key, key));
    add_weight(vm, &feedback->overflow_count, counter_replace(&weakest->count, 0));
    return &weakest->count;
}

/* Returns whether the case is familiar now. */
static bool count_case(Vm *vm, Feedback *feedback, Observation key, bool is_sample) {
    for (int i = 0; i < FEEDBACK_WAYS; i++) {
        uint64_t *count = &feedback->ways[i].count;
        if (counter_claim(&feedback->ways[i].key, key)) {
            add_weight(vm, count, weigh_event(vm, count, is_sample));
            return is_familiar(vm, count);
        }
    }
    counter_set_bits(&feedback->overflow, key);
    uint32_t weight = weigh_event(vm, &feedback->overflow_count, is_sample);
    if (weight > 0)
        add_weight(vm, evict_or_overflow(vm, feedback, key, weight), weight);
    return is_familiar(vm, &feedback->overflow_count);
}

/* Some handlers take it for granted that they have settled on the case of their fast path. */
static bool step_settles_on(const Step *step, Sighting seen) {
    switch (step_kind(step)) {
    case STEP_add ... STEP_bnot:
    case STEP_if_less ... STEP_if_greater_equal_constant: return seen.key == TWO_INTEGERS.key;
    case STEP_get_index ... STEP_set_index_constant: return seen.key == ARRAY_ITEM.key;
    case STEP_get_field: return (ShapeId)seen.cue == step->cache.shape;
    case STEP_get_method: return (ShapeId)seen.cue > SHAPE_DICTIONARY;
    default: return true;
    }
}

static void learn_cue(Vm *vm, Step *step, Sighting seen) {
    if (step_recording(step) != RECORD_WATCHING || step->cues[0] == seen.cue ||
        step->cues[1] == seen.cue)
        return;
    if (step->cues[0] == NO_CUE) {
        step->cues[0] = seen.cue;
        if (step_settles_on(step, seen))
            step_set_recording(step, RECORD_SETTLED);
    } else if (step->cues[1] == NO_CUE) {
        step->cues[1] = seen.cue;
    } else {
        *familiar_entry(vm, step, seen.cue) = familiar_tag(step, seen.cue);
    }
}

/* Once shapes or callees overflow a site all the time, a new one would leave no trace in it. */
static bool has_nothing_to_watch_for(const Vm *vm, const Step *step, const Feedback *feedback) {
    StepKind kind = step_kind(step);
    return step_recording(step) == RECORD_WATCHING && is_familiar(vm, &feedback->overflow_count) &&
           ((kind >= STEP_get_global && kind <= STEP_get_method) || kind == STEP_call);
}

void record_observation(Vm *vm, const Value *base, Step *step, Sighting seen) {
    const Routine *routine = frame_routine(base);
    if (vm->audits_outcomes) {
        uint32_t pc = routine_pc(routine, step);
        audit_observation(vm, &routine->details->audit->sites[pc],
                          routine->prototype->code[pc].opcode, seen.key);
    }
    if (!is_profiled(routine))
        return;
    bool is_sample = step_is_twin(routine, step);
    bool has_cues = vm->counting == COUNTING_DECIMATED && !is_sample;
    Feedback *feedback = (has_cues ? step_twin(routine, step) : step)->feedback;
    if (count_case(vm, feedback, seen.key, is_sample))
        learn_cue(vm, step, seen);
    if (has_nothing_to_watch_for(vm, step, feedback))
        step_set_recording(step, RECORD_NOTHING);
    if (split_counts_step(routine, step))
        split_observe(vm, base, step, seen.key);
}

bool record_branch(Vm *vm, const Routine *routine, uint32_t pc, bool jumped, bool is_sample) {
    const Prototype *prototype = routine->prototype;
    if (vm->audits_branches)
        counter_add_own(&routine->details->audit->sites[pc].sides[jumped]);
    if (!is_profiled(routine))
        return false;
    Feedback *feedback = &COUNTERS_IF_ANY(prototype->feedback)[prototype->site_of[pc]];
    uint64_t *count = &feedback->ways[jumped].count;
    add_weight(vm, count, weigh_event(vm, count, is_sample));
    return is_familiar(vm, count);
}

Value record_and_redo(Vm *vm, Value *base, Step *step) {
    if (step_recording(step) == RECORD_SETTLED) {
        step_set_recording(step, RECORD_WATCHING);
        return run(vm, base, step);
    }
    record_observation(vm, base, step, sight_step(vm, base, step));
    /* A comparison has its branch still to record, and a hook may want to hear of a call. */
    StepKind kind = step_kind(step);
    bool is_done = step_recording(step) < RECORD_BRANCHES_SLOWLY && !step_jumps(kind) &&
                   kind != STEP_iterate_call;
    return step_handlers[step_handler(kind, is_done ? RECORD_NOTHING : RECORD_BRANCHES_SLOWLY)](
        vm, base, step);
}

static void learn_side(Step *step, bool jumped, bool is_whole_step) {
    step->is_side_familiar[jumped] = true;
    if (!is_whole_step || !only_watches(step_recording(step)))
        return;
    if (step->is_side_familiar[!jumped])
        step_set_recording(step, RECORD_NOTHING);
    else if (step_kind(step) == STEP_for_loop && jumped)
        step_set_recording(step, RECORD_SETTLED);
}

Value record_and_branch(Vm *vm, Value *base, Step *step, bool jumped) {
    const Routine *routine = frame_routine(base);
    uint32_t pc = routine_pc(routine, step);
    bool is_comparison = !instruction_jumps(routine->prototype->code[pc]);
    if (record_branch(vm, routine, pc + is_comparison, jumped, step_is_twin(routine, step)))
        learn_side(step, jumped, !is_comparison);
    if (!jumped)
        return run_next(vm, base, step);
    return step->jump > 0 ? run(vm, base, step_target(step)) : take_back_edge(vm, base, step);
}

Recording routine_recording(const Vm *vm, const Routine *routine, const Step *step) {
    /* An iterator's call may do the test after it too. */
    bool branches = step_jumps(step_kind(step)) || step_kind(step) == STEP_iterate_call;
    bool is_audited = vm->audits_outcomes || (vm->audits_branches && branches);
    if (!is_profiled(routine) && !vm->audits_outcomes)
        return is_audited ? RECORD_BRANCHES_SLOWLY : RECORD_NOTHING;
    if (is_audited || split_counts_step(routine, step))
        return RECORD_ALL_SLOWLY;
    if (vm->counting == COUNTING_DECIMATED)
        return step_is_twin(routine, step) ? RECORD_SAMPLE : RECORD_WATCHING;
    return vm->shares_counters ? RECORD_SHARED : RECORD_EXACT;
}

void routine_choose_handlers(const Vm *vm, const Routine *routine) {
    bool is_decimated = routine_is_decimated(vm, routine);
    uint32_t count = routine->details->step_count;
    for (uint32_t i = 0; i < (is_decimated ? 2 * count : count); i++) {
        Step *step = &routine->steps[i];
        step_set_recording(step, routine->header.flags & ROUTINE_HOOKED
                                     ? RECORD_HOOKED
                                     : routine_recording(vm, routine, step));
        if (is_decimated && i < count)
            step->cues[0] = step->cues[1] = NO_CUE;
    }
}

void routine_start_profiling(Vm *vm, Routine *routine) {
    if (is_profiled(routine))
        return;
    Prototype *prototype = routine->prototype;
    size_t bytes = prototype->site_count * sizeof(Feedback);
    if (vm->counting == COUNTING_DECIMATED)
        bytes += routine->details->step_count * sizeof(Step);
    /* Counters are not worth an error: the routine stays in tier 0. */
    if (bytes > SMALL_COUNTER_BYTES && !heap_has_room(vm, bytes))
        return;
    routine_charge(vm, routine, bytes);
    routine->header.flags |= ROUTINE_PROFILED;
    Feedback *feedback = COUNTERS_MADE(prototype->feedback, prototype->site_count);
    for (uint32_t i = 0; i < routine->details->step_count; i++) {
        uint32_t site = prototype->site_of[routine->details->pc_of[i]];
        if (site != NO_SITE)
            routine->steps[i].feedback = &feedback[site];
    }
    if (routine_is_decimated(vm, routine))
        decimation_start(routine);
    routine_choose_handlers(vm, routine);
}

void routines_forget_cues(Vm *vm) {
    if (vm->counting != COUNTING_DECIMATED)
        return;
    memset(vm->familiar, 0, sizeof vm->familiar);
    uint32_t count = 0;
    Routine *const *routines = routines_all(vm, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (!routine_is_decimated(vm, routines[i]))
            continue;
        for (uint32_t j = 0; j < routines[i]->details->step_count; j++) {
            Step *step = &routines[i]->steps[j];
            if (step_kind(step) >= STEP_get_global && step_kind(step) <= STEP_get_method)
                step->cues[0] = step->cues[1] = NO_CUE;
        }
    }
}

void routines_share_counters(Vm *vm) {
    uint32_t count = 0;
    Routine *const *routines = routines_all(vm, &count);
    for (uint32_t i = 0; i < count; i++)
        if (routines[i]->steps)
            routine_choose_handlers(vm, routines[i]);
}
