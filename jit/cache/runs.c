/* What one run leaves to the next, besides its code: see cache.h. */
#include "jit/account/events.h"

#include <unistd.h>

enum {
    /* A run with less heat of its own leaves none: it is over too soon to gain from compiling. */
    LEFT_HEAT_MINIMUM = 1000000,
    /* Once runs too short for a job have together cost about what one takes, the next waits. */
    WAITING_HEAT = 8000000,
    POLL_MICROSECONDS = 1000,
};

static const double WAITING_LIMIT_SECONDS = 1;

/* Code from `tvm compile` cannot assume anything of the running program, so a run that lasts this
 * long is better off with its own. */
static const double OUTGROWING_SECONDS = 0.25;

bool runs_can_compile(const Compiler *compiler) {
    return !compiler->has_failed && access(compiler->options.worker_path, X_OK) == 0;
}

void runs_review_ahead_code(Compiler *compiler) {
    if (!compiler->ahead_since || clock_seconds() - compiler->ahead_since < OUTGROWING_SECONDS)
        return;
    compiler->ahead_since = 0;
    if (!runs_can_compile(compiler))
        return;
    for (uint32_t i = 0; i < compiler->bindings.count; i++) {
        Binding *binding = compiler->bindings.items[i];
        if (!binding->target || binding->unit->generation != GENERATION_AHEAD)
            continue;
        binding->unit->is_outgrown = true;
        cache_note_change(&compiler->store->cache, binding->unit->chunk_key);
        /* It will still do, should the worker fail. */
        memset(binding->target->tried, 0, sizeof binding->target->tried);
        event_trace(compiler, TRACE_COMPILE, "outgrew", binding->target, "compiled ahead of time");
        compiler_retire(binding);
    }
}

uint64_t runs_take_heat(Compiler *compiler, Target *target) {
    if (target->has_taken_heat)
        return 0;
    target->has_taken_heat = true;
    uint64_t heat = cache_take_heat(compiler->store, target->routine->prototype, target->header);
    compiler->inherited_heat += heat;
    return heat;
}

/* It installs nothing: no code runs any more, and no error could be caught. */
static void finish_job(Compiler *compiler) {
    bool waits = compiler->inherited_heat && compiler->total_heat >= WAITING_HEAT &&
                 compiler->statistics.gcc_seconds == 0;
    double deadline = waits ? clock_seconds() + WAITING_LIMIT_SECONDS : 0;
    while (!pipeline_job_is_done(compiler) &&
           jobs_move_along(&compiler->store->jobs, compiler, false) && clock_seconds() < deadline)
        usleep(POLL_MICROSECONDS);
}

static void leave_heat(const Compiler *compiler, Target *target) {
    if (target->heat)
        cache_leave_heat(compiler->store, target->routine->prototype, target->header, target->heat);
    target->heat = 0;
}

void runs_leave_heat(Compiler *compiler) {
    if (!compiler->store->cache.folder ||
        compiler->total_heat - compiler->inherited_heat < LEFT_HEAT_MINIMUM)
        return;
    for (uint32_t i = 0; i < compiler->job.count; i++) {
        const Pending *pending = &compiler->job.items[i];
        if (pending->target && !pending->unit->library)
            leave_heat(compiler, pending->target);
    }
    for (uint32_t i = 0; i < compiler->queue.count; i++)
        if (!compiler->queue.items[i]->is_compiling)
            leave_heat(compiler, compiler->queue.items[i]);
}

void jit_finish(Vm *vm) {
    Compiler *compiler = vm->compiler;
    if (!compiler->store->cache.folder || compiler->is_ahead)
        return;
    fflush(stdout);
    finish_job(compiler);
    runs_review_ahead_code(compiler);
    runs_leave_heat(compiler);
    cache_save(compiler->store);
}
