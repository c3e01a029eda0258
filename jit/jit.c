/* Attaching the compiler to a state, and the life of installed code. */
#include "jit/compiler.h"
#include "vm/interpreter/interpreter.h"

#include <stdlib.h>

static void set_code(const Target *target, const CompiledCode *code) {
    if (target->header == WHOLE_FUNCTION) {
        routine_set_code(target->routine, code);
        return;
    }
    Loop *loop = routine_loop(target->routine, target->header);
    loop->code = code;
    loop->countdown = 0;
}

void compiler_install(Compiler *compiler, Target *target, Binding *binding) {
    if (target->binding)
        compiler_retire(compiler, target->binding, NULL);
    target->binding = binding;
    binding->target = target;
    VECTOR_PUSH(compiler->bindings, binding);
    set_code(target, &binding->code);
}

void compiler_retire(Compiler *compiler, Binding *binding, const char *reason) {
    Target *target = binding->target;
    if (reason) {
        compiler->statistics.invalidations++;
        if (compiler->options.trace & TRACE_DEOPT) {
            fputs("tvm: invalidated ", stderr);
            report_target(target, stderr);
            fprintf(stderr, ": %s\n", reason);
        }
    }
    /* Its assumptions are no longer checked, so its frames cannot stay in it either way. */
    binding->code.links[LINK_INVALID_FLAG] = true;
    binding->target = NULL;
    target->binding = NULL;
    target->visits = 0;
    set_code(target, NULL);
}

static void on_assumption_broken(Vm *vm) {
    Compiler *compiler = vm->compiler;
    for (uint32_t i = 0; i < compiler->bindings.count; i++) {
        Binding *binding = compiler->bindings.items[i];
        if (!binding->target)
            continue;
        const Manifest *manifest = &binding->unit->manifest;
        LinkIndex broken = manifest_check(manifest, vm, binding->code.links);
        if (broken != NO_LINK) {
            char reason[64];
            snprintf(reason, sizeof reason, "an assumed %s changed",
                     question_text(manifest->entries.items[broken].question));
            compiler_retire(compiler, binding, reason);
        } else if (binding->code.links[LINK_INVALID_FLAG]) {
            compiler_retire(compiler, binding, "the debug library");
        }
    }
}

static void on_marked(Vm *vm, bool full) {
    Compiler *compiler = vm->compiler;
    runs_review_ahead_code(compiler);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < compiler->bindings.count; i++) {
        Binding *binding = compiler->bindings.items[i];
        if (binding->target && (full || binding->is_young) && binding_has_dead_object(vm, binding))
            compiler_retire(compiler, binding, "a constant was collected");
        /* Only a full collection visits every frame. */
        if (full && !binding->target && !binding->code.has_frame) {
            binding_free(binding);
            continue;
        }
        binding->is_young = binding->code.has_frame = false;
        compiler->bindings.items[kept++] = binding;
    }
    compiler->bindings.count = kept;
    if (full)
        store_trim(compiler->store);
}

/* Its code is retired by now, since the routine is one of that code's objects. */
static void on_routine_freed(Vm *vm, Routine *routine) {
    Compiler *compiler = vm->compiler;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < compiler->queue.count; i++)
        if (compiler->queue.items[i]->routine != routine)
            compiler->queue.items[kept++] = compiler->queue.items[i];
    compiler->queue.count = kept;
    for (uint32_t i = 0; i < compiler->job.count; i++) {
        Pending *pending = &compiler->job.items[i];
        if (pending->target && pending->target->routine == routine)
            pending->target = NULL;
    }
}

void jit_attach(Vm *vm, const JitOptions *options) {
    Compiler *compiler = memory_zeroed(1, sizeof *compiler);
    *compiler =
        (Compiler){.vm = vm,
                   .options = *options,
                   .store = options->store ? store_retain(options->store) : jit_store_new(options)};
    if (compiler->store->attached_count++ > 0)
        compiler->store->is_shared = true;
    vm->compiler = compiler;
    vm->guards_to_failure = options->fail_guard;
    vm->counting = options->max_tier > 0 ? options->counting : COUNTING_OFF;
    vm->callbacks.hot = options->max_tier > 0 ? policy_on_hot : NULL;
    vm->callbacks.assumption_broken = on_assumption_broken;
    vm->callbacks.marked = on_marked;
    vm->callbacks.routine_freed = on_routine_freed;
}

JitStatistics jit_statistics(const Vm *vm) {
    return ((const Compiler *)vm->compiler)->statistics;
}

void jit_detach(Vm *vm) {
    Compiler *compiler = vm->compiler;
    runs_leave_heat(compiler);
    pipeline_drop_job(compiler);
    for (uint32_t i = 0; i < compiler->bindings.count; i++)
        binding_free(compiler->bindings.items[i]);
    jit_store_release(compiler->store);
    free(compiler->bindings.items);
    free(compiler->job.items);
    free(compiler->queue.items);
    free(compiler);
    vm->compiler = NULL;
    vm->callbacks = (VmCallbacks){0};
}
