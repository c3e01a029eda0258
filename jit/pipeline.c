/* From a target to installed code: graph, passes, lowering, the worker, and binding. */
#include "jit/account/events.h"
#include "jit/listing.h"
#include "jit/lower/lower.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* A target that has been compiled this often keeps meeting new cases, so all of its code is
 * compiled. */
enum { THOROUGH_COMPILATIONS = 4 };

static void name_unit(const Target *target, Unit *unit) {
    LowFunction *code = &unit->code;
    const Prototype *prototype = target->routine->prototype;
    snprintf(code->name, sizeof code->name, "lua%" PRIu32 "_%.60s%s", unit->serial, prototype->name,
             target->header == WHOLE_FUNCTION ? "" : "_loop");
    for (char *letter = code->name; *letter; letter++)
        if (!isascii(*letter) || !isalnum(*letter))
            *letter = '_';
}

static bool build(Compiler *compiler, const Target *target, Graph *graph, ProfileList *profiles) {
    BuildRequest request = {.vm = compiler->vm,
                            .routine = target->routine,
                            .header = target->header,
                            .profile = compiler->options.profile,
                            .profile_seconds = &compiler->statistics.profile_seconds,
                            .history = policy_history,
                            .split_counts = splitting_counts,
                            .inlines = !compiler->options.no_inline,
                            .keeps_unseen_code = target->compilations > THOROUGH_COMPILATIONS,
                            .takes_notes = compiler->options.account != NULL,
                            .trace = compiler->options.trace,
                            .report = compiler->options.report};
    if (build_graph(&request, graph, profiles))
        return true;
    event_bailout(compiler, "retrying", target, "too large with inlining");
    request.inlines = request.keeps_unseen_code = false;
    return build_graph(&request, graph, profiles);
}

/* Puts a new unit where other threads find it. */
static void publish(const Compiler *compiler, const Pending *pending, const Graph *graph) {
    Target *target = pending->target;
    Unit *unit = pending->unit;
    unit->identity = target->routine->prototype->identity;
    unit->generation = compiler->is_ahead ? GENERATION_AHEAD : target->generation + 1;
    lessons_note_history(unit, graph->manifest.answers.items);
    if (compiler->options.cache_folder)
        lessons_note_profiles(unit, graph->manifest.answers.items, &pending->profiles);
    if (!compiler->is_ahead)
        unit->chunk_key = cache_load(compiler->store, target->routine->prototype);
    unit_note_use(unit);
    store_add(compiler->store, unit_retain(unit));
    name_unit(target, unit);
    reuse_note_tried(target, unit);
}

static void add_pending(Compiler *compiler, Pending pending) {
    VECTOR_PUSH(compiler->job, pending);
    pending.target->is_compiling = true;
}

/* Whether the store has a unit for the target, or is about to. */
static bool can_reuse(Compiler *compiler, Target *target) {
    Unit *unfinished = NULL;
    bool is_adopted = reuse_stored(compiler, target, &unfinished);
    if (unfinished)
        add_pending(compiler, (Pending){.target = target, .unit = unfinished});
    return is_adopted || unfinished;
}

/* Runs the passes and lowering. `start` is when building began. */
static void make_unit(Compiler *compiler, Pending *pending, Graph *graph, double start) {
    Stages stages = {0};
    double built = clock_seconds();
    report_stage(compiler, &stages, graph, "building", false);
    graph_hoist_invariants(graph);
    report_stage(compiler, &stages, graph, "hoisting", false);
    graph_remove_dead_code(graph);
    report_stage(compiler, &stages, graph, "removing dead code", true);
    double optimized = clock_seconds();
    Unit *unit = pending->unit = lower_graph(compiler->vm, graph);
    if (unit->notes) {
        unit->notes->seconds[PHASE_BUILD] = built - start;
        unit->notes->seconds[PHASE_OPTIMIZE] = optimized - built;
        unit->notes->seconds[PHASE_LOWER] = clock_seconds() - optimized;
    }
    publish(compiler, pending, graph);
    event_built(compiler, pending->target, graph, unit);
    report_stages(compiler, &stages, unit->code.name);
}

static void bar(const Compiler *compiler, Target *target, const char *reason) {
    target->is_barred = true;
    event_bailout(compiler, "skipped", target, reason);
}

uint32_t pipeline_add(Compiler *compiler, Target *target) {
    event_started(compiler, target);
    const char *choice = compiler->options.compile_only;
    if (choice && !choice_includes(choice, target->routine->prototype)) {
        bar(compiler, target, "not chosen by --compile-only");
        return 0;
    }
    if (can_reuse(compiler, target))
        return 0;
    double start = clock_seconds();
    Pending pending = {.target = target};
    Graph graph = {0};
    target->compilations++;
    /* Inlining makes routines, and no memory error may leave it halfway. */
    heap_waive_limits(compiler->vm, 1);
    if (build(compiler, target, &graph, &pending.profiles)) {
        make_unit(compiler, &pending, &graph, start);
        graph_release(&graph);
        for (uint32_t i = 0; i < pending.profiles.count; i++)
            prototype_retain(pending.profiles.items[i]->prototype);
        add_pending(compiler, pending);
        jobs_add(&compiler->store->jobs, pending.unit);
    } else {
        bar(compiler, target, "too large");
    }
    heap_waive_limits(compiler->vm, -1);
    compiler->statistics.ir_seconds += clock_seconds() - start;
    return pending.unit ? pending.unit->code.statements.count : 0;
}

void pipeline_submit(Compiler *compiler) {
    if (compiler->job.count)
        jobs_move_along(&compiler->store->jobs, compiler, false);
}

void pipeline_drop_job(Compiler *compiler) {
    for (uint32_t i = 0; i < compiler->job.count; i++) {
        Pending *pending = &compiler->job.items[i];
        if (pending->target)
            pending->target->is_compiling = false;
        unit_release(pending->unit);
        for (uint32_t j = 0; j < pending->profiles.count; j++) {
            Prototype *prototype = pending->profiles.items[j]->prototype;
            profile_free(pending->profiles.items[j]);
            prototype_release(prototype);
        }
        free(pending->profiles.items);
    }
    compiler->job.count = 0;
}

void pipeline_announce(const Compiler *compiler, const Target *target, const Profile *profile) {
    compiler->options.compiled(compiler->options.context, profile,
                               target ? target_first_pc(target) : 0,
                               target ? target->end : profile->prototype->length);
}

void pipeline_map(const Compiler *compiler, const Binding *binding) {
    CodeMap *map = compiler->options.mapped ? listing_map(binding) : NULL;
    if (map)
        compiler->options.mapped(compiler->vm, map);
}

static void dump_assembly(const Compiler *compiler, const Binding *binding) {
    const char *assembly = binding->unit->library->assembly;
    FILE *out = assembly ? report_open(compiler, binding->unit->code.name, "s") : NULL;
    if (out) {
        listing_write(binding, assembly, out);
        report_close(out);
    }
}

static void install(Compiler *compiler, const Pending *pending) {
    Target *target = pending->target;
    const Unit *unit = pending->unit;
    target->heat = 0;
    Binding *binding = binding_new(compiler->vm, &compiler->store->jobs, pending->unit,
                                   target->routine, &(LinkIndex){0});
    if (!binding) {
        event_bailout(compiler, "dropped", target,
                      "an assumption broke while it was being compiled");
        return;
    }
    pipeline_map(compiler, binding);
    dump_assembly(compiler, binding);
    compiler_install(compiler, target, binding);
    compiler->statistics.compiled++;
    compiler->statistics.inlined += unit->inlined_count;
    event_installed(compiler, target);
    for (uint32_t i = 0; compiler->options.compiled && i < pending->profiles.count; i++)
        pipeline_announce(compiler, i == 0 ? target : NULL, pending->profiles.items[i]);
}

bool pipeline_job_is_done(const Compiler *compiler) {
    for (uint32_t i = 0; i < compiler->job.count; i++)
        if (!compiler->job.items[i].unit->library)
            return false;
    return true;
}

bool pipeline_collect(Compiler *compiler, bool wait) {
    while (!pipeline_job_is_done(compiler)) {
        if (!jobs_move_along(&compiler->store->jobs, compiler, wait)) {
            compiler->has_failed = true;
            pipeline_drop_job(compiler);
            return false;
        }
        bool waits_on = wait && !(compiler->vm->requests & (REQUEST_INTERRUPT | REQUEST_STOP));
        if (!waits_on && !pipeline_job_is_done(compiler))
            return false;
    }
    for (uint32_t i = 0; i < compiler->job.count; i++) {
        const Pending *pending = &compiler->job.items[i];
        if (pending->target && pending->profiles.count)
            install(compiler, pending);
        else if (pending->target)
            reuse_stored(compiler, pending->target, NULL);
    }
    pipeline_drop_job(compiler);
    return true;
}
