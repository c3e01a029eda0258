/* The tier policy: when a function is profiled, and what is compiled when.
 *
 * The interpreter counts calls and loop iterations down, and comes here every so often. Each visit
 * credits some target with the work done since the last, and moves the worker along. Nothing else
 * drives the compiler: if no visits come, nothing is being interpreted, and nothing needs
 * compiling. */
#include "jit/account/events.h"
#include "vm/interpreter/interpreter.h"

enum {
    /* Calls or iterations in tier 0. Code that runs no more than this is not worth its counters. */
    WARM_EVENTS = 3,
    /* Between visits. */
    VISIT_EVENTS = 250,
    /* A target is compiled once it has cost about this many instructions, which is far less than
     * GCC takes. But GCC runs on another core, and of the candidates the hottest goes first. */
    HOT_HEAT = 60000,
    /* A script that ends within a few milliseconds starts no worker. */
    FIRST_JOB_HEAT = 2000000,
    /* A loop's heat goes to the enclosing loop or function if that has come round this often. */
    RECURRING_EVENTS = 3,
    /* What leaving native code for a failed guard costs, in instructions, the lost time included.
     */
    FAILURE_HEAT = 1000,
    FAILURES_BETWEEN_VISITS = 32,
    /* Between looks at whether a function has become polymorphic. */
    SPLIT_VISITS = 4,
    /* Counting by caller starts shortly before the first job. After the first few, a window is
     * opened only for so much heat, which keeps their cost to a few percent of tier 1's. */
    SPLIT_WINDOW_HEAT = FIRST_JOB_HEAT / 2,
    FREE_SPLIT_WINDOWS = 2,
    /* Small units share a job up to this many statements, since a job costs as much as several
       hundred. */
    JOB_SIZE = 900,
    /* Each compilation of a target doubles what the next has to wait for, up to this many times. */
    BACKOFF_LIMIT = 16,
};

static bool is_synchronous(const JitOptions *options) {
    return options->compile_immediately || options->compile_after;
}

static RoutineState *state_of(Routine *routine) {
    if (routine->compiler_state)
        return routine->compiler_state;
    /* One block, which the VM frees with the routine. */
    const Quickened *details = routine->details;
    size_t bytes = sizeof(RoutineState) + details->loop_count * sizeof(Target);
    RoutineState *state =
        memory_zeroed(1, bytes + routine->prototype->length * sizeof(SiteHistory));
    state->history = (SiteHistory *)((char *)state + bytes);
    state->function =
        (Target){.routine = routine, .header = WHOLE_FUNCTION, .end = routine->prototype->length};
    for (uint32_t i = 0; i < details->loop_count; i++)
        state->loops[i] = (Target){.routine = routine, .header = details->loops[i].header};
    return routine->compiler_state = state;
}

Target *policy_target(Routine *routine, uint32_t header) {
    RoutineState *state = state_of(routine);
    if (header == WHOLE_FUNCTION)
        return &state->function;
    Target *target = &state->loops[routine_loop(routine, header) - routine->details->loops];
    if (!target->end)
        target->end = loop_end(routine->prototype, header);
    return target;
}

SiteHistory policy_history(const Routine *routine, uint32_t pc) {
    const RoutineState *state = routine->compiler_state;
    return state ? state->history[pc] : (SiteHistory){0};
}

SiteHistory *policy_history_place(Routine *routine, uint32_t pc) {
    return &state_of(routine)->history[pc];
}

static unsigned backoff(const Target *target) {
    return target->compilations < BACKOFF_LIMIT ? target->compilations : BACKOFF_LIMIT;
}

static void start_profiling(Vm *vm, Routine *routine) {
    if (vm->counting != COUNTING_OFF)
        routine_start_profiling(vm, routine);
}

/* A saved profile stands in for tier 1 until one of its guards fails. */
static void profile_unless_saved(Vm *vm, Routine *routine) {
    if (!COUNTERS_IF_ANY(routine->prototype->saved))
        start_profiling(vm, routine);
}

/* The background queue. */

static uint64_t threshold(const Target *target) {
    return (uint64_t)HOT_HEAT << backoff(target);
}

static bool is_hot(const Target *target) {
    return target->heat >= threshold(target) && !target->is_compiling && !target->is_barred;
}

static void drop_cooled(Compiler *compiler) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < compiler->queue.count; i++) {
        Target *target = compiler->queue.items[i];
        target->is_queued = is_hot(target);
        if (target->is_queued)
            compiler->queue.items[kept++] = target;
        else
            event_left_queue(compiler, target, threshold(target));
    }
    compiler->queue.count = kept;
}

/* Weighing a target looks through the queue, so that has to be in order first. */
static Target *take_hottest(Compiler *compiler) {
    drop_cooled(compiler);
    Target *hottest = NULL;
    for (uint32_t i = 0; i < compiler->queue.count; i++) {
        Target *target = compiler->queue.items[i];
        if (!hottest || work_weigh_heat(compiler, target) > work_weigh_heat(compiler, hottest))
            hottest = target;
    }
    return hottest;
}

/* What has just been inlined may never be interpreted again. */
static void cool_inlined(const Compiler *compiler) {
    const ProfileList *profiles = &compiler->job.items[compiler->job.count - 1].profiles;
    for (uint32_t i = 0; i < compiler->queue.count; i++)
        for (uint32_t j = 1; j < profiles->count; j++)
            if (compiler->queue.items[i]->routine->prototype == profiles->items[j]->prototype)
                compiler->queue.items[i]->heat = 0;
}

static void start_job(Compiler *compiler) {
    uint32_t size = 0;
    for (Target *target; size < JOB_SIZE && (target = take_hottest(compiler));) {
        uint32_t added = pipeline_add(compiler, target);
        if (added)
            cool_inlined(compiler);
        size += added;
    }
    pipeline_submit(compiler);
}

static void move_worker_along(Compiler *compiler) {
    if (compiler->job.count) {
        if (!pipeline_collect(compiler, false))
            return;
        /* Heat fades, so that the order follows what is slow now. */
        for (uint32_t i = 0; i < compiler->queue.count; i++)
            compiler->queue.items[i]->heat /= 2;
    }
    if (compiler->total_heat < FIRST_JOB_HEAT || compiler->has_failed)
        return;
    start_job(compiler);
    if (compiler->options.no_background)
        pipeline_collect(compiler, true);
}

static void add_heat(Compiler *compiler, Target *target, uint64_t heat) {
    heat += runs_take_heat(compiler, target);
    target->heat += heat;
    compiler->total_heat += heat;
    if (!target->is_queued && is_hot(target)) {
        target->is_queued = true;
        VECTOR_PUSH(compiler->queue, target);
        event_queued(compiler, target, threshold(target));
    }
}

static bool recurs(const Target *target) {
    int32_t left = routine_events_to_visit(target->routine, target->header);
    return target->countdown &&
           target->events + (uint64_t)(target->countdown - left) >= RECURRING_EVENTS;
}

static bool can_take_heat(const Target *target) {
    return !target->binding && !target->is_barred && recurs(target);
}

/* The largest target around a loop that is likely to be entered again, and so to cover it. */
static Target *best_cover(const Compiler *compiler, Target *loop) {
    RoutineState *state = loop->routine->compiler_state;
    if (compiler->options.no_osr || can_take_heat(&state->function))
        return &state->function;
    for (Target *outer = state->loops; outer < loop; outer++)
        if (outer->end > loop->header && can_take_heat(outer))
            return outer;
    return loop;
}

static int32_t visit_in_background(Compiler *compiler, Target *target) {
    if (!target->countdown) {
        bool is_first_visit = target->events++ == 0;
        if (is_first_visit)
            return WARM_EVENTS;
        profile_unless_saved(compiler->vm, target->routine);
        target->events = 0;
        return target->countdown = VISIT_EVENTS;
    }
    target->events += VISIT_EVENTS;
    bool is_loop = target->header != WHOLE_FUNCTION;
    uint64_t size = target->end - target_first_pc(target);
    Target *credited = is_loop ? best_cover(compiler, target) : target;
    if (!credited->binding)
        add_heat(compiler, credited,
                 VISIT_EVENTS * (size < HOT_HEAT / VISIT_EVENTS ? size : HOT_HEAT / VISIT_EVENTS));
    move_worker_along(compiler);
    return VISIT_EVENTS;
}

/* --compile-after and --compile-immediately. */
static int32_t visit_synchronously(Compiler *compiler, Target *target) {
    const JitOptions *options = &compiler->options;
    bool is_due = target->countdown || (options->compile_immediately && target->compilations == 0);
    if (target->is_barred || (options->no_osr && target->header != WHOLE_FUNCTION))
        return INT32_MAX;
    if (is_due) {
        pipeline_add(compiler, target);
        pipeline_submit(compiler);
        pipeline_collect(compiler, true);
    }
    profile_unless_saved(compiler->vm, target->routine);
    int64_t events = (int64_t)(options->compile_after ? options->compile_after : 1)
                     << backoff(target);
    target->countdown = !is_due;
    return events < INT32_MAX ? (int32_t)events : INT32_MAX;
}

static bool may_open_split_window(const Compiler *compiler, RoutineState *state) {
    uint64_t earned = compiler->total_heat / SPLIT_WINDOW_HEAT;
    return is_synchronous(&compiler->options) ||
           (++state->visits % SPLIT_VISITS == 0 && earned > 0 &&
            compiler->split_windows < earned + FREE_SPLIT_WINDOWS);
}

int32_t policy_on_hot(Vm *vm, Routine *routine, uint32_t header) {
    Compiler *compiler = vm->compiler;
    if (compiler->options.max_tier == 1) {
        start_profiling(vm, routine);
        return INT32_MAX;
    }
    Target *target = policy_target(routine, header);
    if (reuse_on_visit(compiler, target) || compiler->has_failed)
        return VISIT_EVENTS;
    if (may_open_split_window(compiler, state_of(routine)))
        splitting_on_visit(compiler, routine);
    return is_synchronous(&compiler->options) ? visit_synchronously(compiler, target)
                                              : visit_in_background(compiler, target);
}

static void learn_from_failure(Compiler *compiler, const Binding *binding, const UnitExit *exit) {
    const ExitCause *cause = &exit->cause;
    start_profiling(compiler->vm, value_as_pointer(binding->code.links[cause->routine]));
    for (int i = 0; i < exit->map.frame_count; i++)
        start_profiling(compiler->vm,
                        value_as_pointer(binding->code.links[exit->map.frames[i].routine]));
    SiteHistory *history =
        policy_history_place(value_as_pointer(binding->code.links[cause->routine]), cause->pc);
    if (cause->kind == EXIT_LOOP_TYPES) {
        history->keeps_loop_boxed = true;
    } else if (cause->was_hoisted) {
        history->keeps_guards_in_place = true;
    } else if (!cause->is_split ||
               !splitting_note_failure(compiler,
                                       value_as_pointer(binding->code.links[cause->routine]))) {
        history->failures += history->failures < UINT8_MAX;
        history->failed_breadth = cause->breadth;
    }
    compiler->statistics.deopts++;
}

/* The interpreter now redoes the instruction in tier 1, and so records what the guard met. In the
 * background, the code stays in use meanwhile: a guard that rarely fails is not worth a
 * compilation. */
void policy_note_failure(Vm *vm, Binding *binding, uint32_t exit_number) {
    Compiler *compiler = vm->compiler;
    event_guard_failed(compiler, binding, exit_number, !binding->exit_was_taken[exit_number]);
    if (!binding->exit_was_taken[exit_number]) {
        binding->exit_was_taken[exit_number] = true;
        learn_from_failure(compiler, binding, &binding->unit->exits.items[exit_number]);
    }
    if (!binding->target)
        return;
    if (is_synchronous(&compiler->options)) {
        compiler_retire(binding);
    } else if (++binding->failures % FAILURES_BETWEEN_VISITS == 0 &&
               !reuse_on_visit(compiler, binding->target)) {
        add_heat(compiler, binding->target, FAILURES_BETWEEN_VISITS * FAILURE_HEAT);
        move_worker_along(compiler);
    }
}
