/* Attaching the compiler to a state, and the life of installed code. */
#include "jit/account/events.h"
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
        compiler_retire(target->binding);
    target->binding = binding;
    binding->target = target;
    VECTOR_PUSH(compiler->bindings, binding);
    set_code(target, &binding->code);
}

void compiler_retire(Binding *binding) {
    Target *target = binding->target;
    /* Its assumptions are no longer checked, so its frames cannot stay in it either way. */
    binding->code.links[LINK_INVALID_FLAG] = true;
    binding->target = NULL;
    target->binding = NULL;
    target->visits = 0;
    set_code(target, NULL);
}

static void invalidate(Compiler *compiler, Binding *binding, LinkIndex broken, const char *reason) {
    compiler->statistics.invalidations++;
    event_invalidated(compiler, binding, broken, reason);
    compiler_retire(binding);
}

static void on_assumption_broken(Vm *vm) {
    Compiler *compiler = vm->compiler;
    for (uint32_t i = 0; i < compiler->bindings.count; i++) {
        Binding *binding = compiler->bindings.items[i];
        if (!binding->target)
            continue;
        LinkIndex broken = manifest_check(&binding->unit->manifest, vm, binding->code.links);
        if (broken != NO_LINK || binding->code.links[LINK_INVALID_FLAG])
            invalidate(compiler, binding, broken, "the debug library was used");
    }
}

static void drop_binding(const Compiler *compiler, Binding *binding) {
    notes_settle(binding->unit->notes, binding->code.links, compiler->options.account);
    binding_free(binding);
}

static void on_marked(Vm *vm, bool full) {
    Compiler *compiler = vm->compiler;
    runs_review_ahead_code(compiler);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < compiler->bindings.count; i++) {
        Binding *binding = compiler->bindings.items[i];
        if (binding->target && (full || binding->is_young) && binding_has_dead_object(vm, binding))
            invalidate(compiler, binding, NO_LINK, "a constant died");
        /* Only a full collection visits every frame. */
        if (full && !binding->target && !binding->code.has_frame) {
            drop_binding(compiler, binding);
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

void jit_settle_account(const Vm *vm) {
    const Compiler *compiler = vm->compiler;
    for (uint32_t i = 0; i < compiler->bindings.count; i++) {
        const Binding *binding = compiler->bindings.items[i];
        notes_settle(binding->unit->notes, binding->code.links, compiler->options.account);
    }
}

void jit_detach(Vm *vm) {
    Compiler *compiler = vm->compiler;
    runs_leave_heat(compiler);
    pipeline_drop_job(compiler);
    for (uint32_t i = 0; i < compiler->bindings.count; i++)
        drop_binding(compiler, compiler->bindings.items[i]);
    jit_store_release(compiler->store);
    free(compiler->bindings.items);
    free(compiler->job.items);
    free(compiler->queue.items);
    free(compiler);
    vm->compiler = NULL;
    vm->callbacks = (VmCallbacks){0};
}
