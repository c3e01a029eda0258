/* The gaps between samples: see decimation.h. */
#include "vm/interpreter/decimation.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* So many of each counter's events are counted exactly: a short run loses nothing, and a function
 * that is compiled after its first few hundred calls is still decimated for the most part. */
enum { EXACT_EVENTS = 16 };

/* The next event runs the countdown out, and draws a gap. */
static void restart(int32_t *countdown, Pace *pace) {
    int32_t to_visit = pace->to_visit + (*countdown > 0 ? *countdown - 1 : 0);
    *pace = (Pace){.to_visit = to_visit};
    *countdown = 1;
}

static void restart_routine(Routine *routine) {
    Quickened *details = routine->details;
    restart(&routine->countdown, &details->pace);
    for (uint32_t i = 0; i < details->loop_count; i++)
        restart(&details->loops[i].countdown, &details->loops[i].pace);
}

void vm_set_sampling(Vm *vm, uint32_t ratio, uint64_t seed) {
    vm->decimation = (struct Decimation){.ratio = ratio,
                                         .exact_events = EXACT_EVENTS,
                                         .next_review = UINT64_MAX,
                                         .generator = XXH3_64bits(&seed, sizeof seed),
                                         .thinning = seed};
}

/* A gap that was drawn at the old ratio would give its sample the wrong weight. */
void vm_change_ratio(Vm *vm, uint32_t ratio) {
    vm->decimation.ratio = ratio;
    uint32_t count = 0;
    Routine *const *routines = routines_all(vm, &count);
    for (uint32_t i = 0; i < count; i++)
        if (routine_is_decimated(vm, routines[i]))
            restart_routine(routines[i]);
}

void decimation_start(Routine *routine) {
    uint32_t count = routine->details->step_count;
    for (Step *step = routine->steps; step < routine->steps + count; step++) {
        Step *twin = step_twin(routine, step);
        *twin = *step;
        if (step_jumps(step_kind(step)) && step->jump <= 0)
            twin->jump -= (int32_t)(count * sizeof(Step));
    }
    restart_routine(routine);
}

static void visit_policy(Vm *vm, Routine *routine, const Loop *loop, Pace *pace) {
    int32_t events = vm->callbacks.hot
                         ? vm->callbacks.hot(vm, routine, loop ? loop->header : WHOLE_FUNCTION)
                         : INT32_MAX;
    /* Once native code is given up, the policy is to hear of the very next event. */
    bool is_native = loop ? loop->code != NULL : routine->links != NULL;
    pace->to_visit = is_native ? 1 : events;
}

bool decimation_renew(Vm *vm, Routine *routine, Loop *loop) {
    Pace *pace = loop ? &loop->pace : &routine->details->pace;
    if (pace->to_visit <= 0)
        visit_policy(vm, routine, loop, pace);
    int32_t events = pace->to_visit;
    bool is_sample = false;
    if (routine_is_decimated(vm, routine)) {
        if (!pace->has_gap)
            pace->to_sample = draw_gap(vm, pace) - 1;
        pace->has_gap = true;
        is_sample = pace->to_sample == 0;
        if (is_sample)
            pace->to_sample = draw_gap(vm, pace);
        events = pace->to_sample < events ? pace->to_sample : events;
        pace->to_sample -= events;
    }
    pace->to_visit -= events;
    *(loop ? &loop->countdown : &routine->countdown) = events;
    if (vm->samples >= vm->decimation.next_review)
        vm->callbacks.review(vm);
    return is_sample;
}

int32_t routine_events_to_visit(const Routine *routine, uint32_t header) {
    if (header == WHOLE_FUNCTION)
        return routine->countdown + routine->details->pace.to_visit;
    const Loop *loop = routine_loop(routine, header);
    return loop->countdown + loop->pace.to_visit;
}
