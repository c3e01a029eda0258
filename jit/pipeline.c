/* From a target to installed code: graph, passes, lowering, the worker, and binding. */
#include "jit/compiler.h"
#include "jit/listing.h"
#include "jit/lower/lower.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* A target that has been compiled this often keeps meeting new cases, so all of its code is
 * compiled. */
enum { THOROUGH_COMPILATIONS = 4 };

static void name_unit(Compiler *compiler, const Target *target, LowFunction *code) {
    const Prototype *prototype = target->routine->prototype;
    snprintf(code->name, sizeof code->name, "lua%" PRIu32 "_%.60s%s", ++compiler->serial,
             prototype->name, target->header == WHOLE_FUNCTION ? "" : "_loop");
    for (char *letter = code->name; *letter; letter++)
        if (!isascii(*letter) || !isalnum(*letter))
            *letter = '_';
}

static bool build(const Compiler *compiler, const Target *target, Graph *graph,
                  ProfileList *profiles) {
    BuildRequest request = {.vm = compiler->vm,
                            .routine = target->routine,
                            .header = target->header,
                            .profile = compiler->options.profile,
                            .history = policy_history,
                            .inlines = !compiler->options.no_inline,
                            .keeps_unseen_code = target->compilations > THOROUGH_COMPILATIONS};
    if (build_graph(&request, graph, profiles))
        return true;
    request.inlines = request.keeps_unseen_code = false;
    return build_graph(&request, graph, profiles);
}

static void trace(const Compiler *compiler, const char *event, const Target *target,
                  const char *detail) {
    if (!(compiler->options.trace & TRACE_COMPILE))
        return;
    fprintf(stderr, "tvm: %s ", event);
    report_target(target, stderr);
    fprintf(stderr, ": %s\n", detail);
}

static void dump_graph(const Compiler *compiler, const Target *target, const Graph *graph,
                       const char *name) {
    FILE *out = report_open(compiler, name, "ir");
    if (!out)
        return;
    fprintf(out, "-- %s: ", name);
    report_target(target, out);
    fputc('\n', out);
    graph_dump(graph, out);
    report_close(out);
}

uint32_t pipeline_add(Compiler *compiler, Target *target) {
    double start = clock_seconds();
    Pending pending = {.target = target};
    Graph graph = {0};
    target->compilations++;
    if (build(compiler, target, &graph, &pending.profiles)) {
        graph_hoist_invariants(&graph);
        graph_remove_dead_code(&graph);
        pending.unit = lower_graph(compiler->vm, &graph);
        name_unit(compiler, target, &pending.unit->code);
        if (compiler->options.dump & DUMP_IR)
            dump_graph(compiler, target, &graph, pending.unit->code.name);
        graph_release(&graph);
        for (uint32_t i = 0; i < pending.profiles.count; i++)
            prototype_retain(pending.profiles.items[i]->prototype);
        VECTOR_PUSH(compiler->job, pending);
        target->is_compiling = true;
    } else {
        target->is_too_large = true;
        trace(compiler, "skipped", target, "too large");
    }
    compiler->statistics.ir_seconds += clock_seconds() - start;
    return pending.unit ? pending.unit->code.statements.count : 0;
}

static unsigned wants_of(const JitOptions *options) {
    return (options->dump & DUMP_ASM ? WANT_ASSEMBLY | WANT_POSITIONS : 0) |
           (options->dump & DUMP_GIMPLE ? WANT_GIMPLE : 0) |
           (options->dump & DUMP_OBJECT ? WANT_UNWINDING : 0) |
           (options->mapped ? WANT_POSITIONS : 0);
}

void pipeline_submit(Compiler *compiler) {
    uint32_t count = compiler->job.count;
    if (count == 0)
        return;
    LowFunction *functions = memory_zeroed(count, sizeof *functions);
    for (uint32_t i = 0; i < count; i++)
        functions[i] = compiler->job.items[i].unit->code;
    worker_submit(compiler->worker, functions, count, wants_of(&compiler->options));
    free(functions);
    for (uint32_t i = 0; i < count; i++)
        unit_drop_code(compiler->job.items[i].unit);
}

void pipeline_drop_job(Compiler *compiler) {
    for (uint32_t i = 0; i < compiler->job.count; i++) {
        Pending *pending = &compiler->job.items[i];
        if (pending->target)
            pending->target->is_compiling = false;
        if (pending->unit)
            unit_free(pending->unit);
        for (uint32_t j = 0; j < pending->profiles.count; j++) {
            Prototype *prototype = pending->profiles.items[j]->prototype;
            profile_free(pending->profiles.items[j]);
            prototype_release(prototype);
        }
        free(pending->profiles.items);
    }
    compiler->job.count = 0;
}

static void trace_to_source(const Compiler *compiler, const Binding *binding,
                            const char *assembly) {
    CodeMap *map = compiler->options.mapped ? listing_map(binding) : NULL;
    if (map)
        compiler->options.mapped(compiler->vm, map);
    FILE *out = assembly ? report_open(compiler, binding->unit->code.name, "s") : NULL;
    if (out) {
        listing_write(binding, assembly, out);
        report_close(out);
    }
}

static void install(Compiler *compiler, Pending *pending, Library *library,
                    const WorkerResult *result) {
    Target *target = pending->target;
    const Unit *unit = pending->unit;
    target->heat = 0;
    Binding *binding = binding_new(compiler->vm, pending->unit, target->routine, library);
    if (!binding) {
        trace(compiler, "dropped", target, "an assumption broke while it was being compiled");
        return;
    }
    pending->unit = NULL;
    trace_to_source(compiler, binding, result->assembly);
    compiler_install(compiler, target, binding);
    compiler->statistics.compiled++;
    compiler->statistics.inlined += unit->inlined_count;

    char detail[128];
    snprintf(
        detail, sizeof detail,
        "%" PRIu32 " calls inlined, %" PRIu32 " exits, %" PRIu32 " statements, in a job of %.0f ms",
        unit->inlined_count, unit->exits.count, unit->code.statements.count, result->seconds * 1e3);
    trace(compiler, "compiled", target, detail);
    for (uint32_t i = 0; compiler->options.compiled && i < pending->profiles.count; i++) {
        const Profile *profile = pending->profiles.items[i];
        bool is_loop = i == 0 && target->header != WHOLE_FUNCTION;
        compiler->options.compiled(compiler->options.context, profile, is_loop ? target->header : 0,
                                   is_loop ? target->end : profile->prototype->length);
    }
}

static void dump_gimple(const Compiler *compiler, const char *gimple) {
    FILE *out = report_open(compiler, compiler->job.items[0].unit->code.name, "gimple");
    if (out) {
        fputs(gimple, out);
        report_close(out);
    }
}

bool pipeline_collect(Compiler *compiler, bool wait) {
    if (compiler->job.count == 0)
        return true;
    WorkerResult result = {0};
    WorkerStatus status = WORKER_BUSY;
    do
        status = worker_collect(compiler->worker, wait, &result);
    while (wait && status == WORKER_BUSY && !(compiler->vm->requests & REQUEST_INTERRUPT));
    if (status == WORKER_BUSY)
        return false;
    if (status == WORKER_FAILED) {
        fprintf(stderr, "tvm: %s; going on in the interpreter\n", worker_failure(compiler->worker));
        compiler->has_failed = true;
        pipeline_drop_job(compiler);
        return false;
    }
    compiler->statistics.gcc_seconds += result.seconds;
    if (compiler->statistics.worker_peak_bytes < result.peak_bytes)
        compiler->statistics.worker_peak_bytes = result.peak_bytes;
    if (result.gimple)
        dump_gimple(compiler, result.gimple);
    free(result.gimple);

    Library *library = memory_zeroed(1, sizeof *library);
    *library = (Library){result.library, 1};
    for (uint32_t i = 0; i < compiler->job.count; i++)
        if (compiler->job.items[i].target)
            install(compiler, &compiler->job.items[i], library, &result);
    free(result.assembly);
    library_release(library);
    pipeline_drop_job(compiler);
    return true;
}
