#include "jit/compiler.h"

#include <dlfcn.h>
#include <stdlib.h>

void jobs_open(Jobs *jobs, const JitOptions *options) {
    pthread_mutex_init(&jobs->lock, NULL);
    jobs->worker = worker_new(options->worker_path);
    if (options->dump & DUMP_OBJECT)
        worker_keep_objects(jobs->worker, options->dump_directory);
}

static void release_all(UnitList *units) {
    for (uint32_t i = 0; i < units->count; i++)
        unit_release(units->items[i]);
    free(units->items);
    *units = (UnitList){0};
}

void jobs_close(Jobs *jobs) {
    worker_free(jobs->worker);
    release_all(&jobs->waiting);
    release_all(&jobs->running);
}

void jobs_add(Jobs *jobs, Unit *unit) {
    pthread_mutex_lock(&jobs->lock);
    VECTOR_PUSH(jobs->waiting, unit_retain(unit));
    pthread_mutex_unlock(&jobs->lock);
}

static unsigned wants_of(const JitOptions *options) {
    return (options->dump & DUMP_ASM ? WANT_ASSEMBLY | WANT_POSITIONS : 0) |
           (options->dump & DUMP_GIMPLE ? WANT_GIMPLE : 0) |
           (options->dump & DUMP_OBJECT ? WANT_UNWINDING : 0) |
           (options->mapped ? WANT_POSITIONS : 0);
}

static void start_job(Jobs *jobs, const Compiler *compiler) {
    uint32_t count = jobs->waiting.count;
    if (jobs->running.count || count == 0)
        return;
    jobs->running = jobs->waiting;
    jobs->waiting = (UnitList){0};
    LowFunction *functions = memory_zeroed(count, sizeof *functions);
    for (uint32_t i = 0; i < count; i++)
        functions[i] = jobs->running.items[i]->code;
    worker_submit(jobs->worker, functions, count, wants_of(&compiler->options));
    free(functions);
    for (uint32_t i = 0; i < count; i++)
        unit_drop_code(jobs->running.items[i]);
}

static void dump_gimple(const Jobs *jobs, const Compiler *compiler, const char *gimple) {
    FILE *out = report_open(compiler, jobs->running.items[0]->code.name, "gimple");
    if (out) {
        fputs(gimple, out);
        report_close(out);
    }
}

static void take_result(Jobs *jobs, Compiler *compiler, const WorkerResult *result) {
    compiler->statistics.gcc_seconds += result->seconds;
    if (compiler->statistics.worker_peak_bytes < result->peak_bytes)
        compiler->statistics.worker_peak_bytes = result->peak_bytes;
    if (result->gimple)
        dump_gimple(jobs, compiler, result->gimple);
    free(result->gimple);

    Library *library = memory_zeroed(1, sizeof *library);
    library->handle = result->library;
    if (compiler->options.cache_folder) {
        library->object.count = (uint32_t)result->object_bytes;
        library->object.items = memcpy(memory_resize(NULL, result->object_bytes, 1), result->object,
                                       result->object_bytes);
    }
    library->assembly = result->assembly;
    library->seconds = result->seconds;
    for (uint32_t i = 0; i < jobs->running.count; i++)
        library->statement_count += jobs->running.items[i]->code.statements.count;
    for (uint32_t i = 0; i < jobs->running.count; i++)
        unit_set_library(jobs->running.items[i], library);
    release_all(&jobs->running);
}

bool jobs_move_along(Jobs *jobs, Compiler *compiler, bool wait) {
    pthread_mutex_lock(&jobs->lock);
    if (jobs->running.count && !jobs->has_failed) {
        WorkerResult result = {0};
        WorkerStatus status = worker_collect(jobs->worker, wait, &result);
        if (status == WORKER_DONE)
            take_result(jobs, compiler, &result);
        jobs->has_failed = status == WORKER_FAILED;
        if (jobs->has_failed)
            fprintf(stderr, "tvm: %s%s\n", worker_failure(jobs->worker),
                    compiler->is_ahead ? "" : "; going on in the interpreter");
    }
    bool works = !jobs->has_failed;
    if (works)
        start_job(jobs, compiler);
    pthread_mutex_unlock(&jobs->lock);
    return works;
}

RoutineEntry *jobs_find_entry(Jobs *jobs, const Unit *unit) {
    Library *library = unit->library;
    if (!library->handle) {
        pthread_mutex_lock(&jobs->lock);
        if (!library->handle)
            library->handle =
                worker_load(jobs->worker, library->object.items, library->object.count);
        pthread_mutex_unlock(&jobs->lock);
    }
    return library->handle ? dlsym(library->handle, unit->code.name) : NULL;
}
