/* Compiling ahead of time. The chunk has not run, so there are no closures, globals or classes to
 * assume anything of: the code checks or looks up what it needs. */
#include "jit/compiler.h"
#include "vm/interpreter/interpreter.h"

#include <stdlib.h>

/* Statements. Large enough that starting a job costs little; a run loads a job's code whole. */
enum { JOB_SIZE = 3000 };

typedef VECTOR(Routine *) Routines;

static void gather_routines(Vm *vm, Routine *routine, Routines *routines) {
    routine_quicken(vm, routine);
    VECTOR_PUSH(*routines, routine);
    for (uint32_t i = 0; i < routine->prototype->child_count; i++)
        gather_routines(vm, routine_child(vm, routine, i), routines);
}

static void finish_job(Compiler *compiler) {
    pipeline_submit(compiler);
    pipeline_collect(compiler, true);
}

static void compile(Compiler *compiler, Routine *routine, uint32_t header, uint32_t *job_size) {
    if (compiler->has_failed)
        return;
    *job_size += pipeline_add(compiler, policy_target(routine, header));
    if (*job_size >= JOB_SIZE) {
        finish_job(compiler);
        *job_size = 0;
    }
}

bool jit_compile_ahead(Vm *vm, Closure *chunk, bool only_profiled) {
    Compiler *compiler = vm->compiler;
    compiler->is_ahead = true;
    Routine *main = chunk->routine;
    main->sole_closure = NULL; /* or its globals would be taken for those of the run */
    Routines routines = {0};
    gather_routines(vm, main, &routines);

    /* The main function runs once, so only its loops are worth it. */
    uint32_t job_size = 0;
    for (uint32_t i = 0; i < main->details->loop_count; i++)
        if (!only_profiled || main->prototype->saved)
            compile(compiler, main, main->details->loops[i].header, &job_size);
    for (uint32_t i = 1; i < routines.count; i++)
        if (!only_profiled || routines.items[i]->prototype->saved)
            compile(compiler, routines.items[i], WHOLE_FUNCTION, &job_size);
    finish_job(compiler);
    free(routines.items);
    return !compiler->has_failed;
}

bool jit_save_ahead(const Vm *vm, const Closure *chunk, uint64_t settings) {
    const Compiler *compiler = vm->compiler;
    const Prototype *main = chunk->routine->prototype;
    UnitList units = {0};
    for (uint32_t i = 0; i < compiler->bindings.count; i++) {
        const Binding *binding = compiler->bindings.items[i];
        if (binding->target && binding->target->routine->prototype->chunk == main->chunk)
            VECTOR_PUSH(units, binding->unit);
    }
    bool written = cache_add_ahead(compiler->options.cache_folder, settings, main, units);
    free(units.items);
    return written;
}
