/* The coroutine library. The switching itself is in vm/runtime/coroutine.h. */
#include "vm/library/arguments.h"
#include "vm/library/modules.h"

static const char *const state_names[] = {
    [COROUTINE_SUSPENDED] = "suspended",
    [COROUTINE_RUNNING] = "running",
    [COROUTINE_NORMAL] = "normal",
    [COROUTINE_DEAD] = "dead",
};

static Coroutine *first_coroutine(Vm *vm, const Value *arguments, int count) {
    return argument_object(vm, arguments, count, 1, KIND_COROUTINE);
}

static Value native_create(Vm *vm, Value *arguments, int count) {
    return value_from_object(coroutine_new(vm, argument_function(vm, arguments, count, 1)));
}

static Value finish_resume(Vm *vm, int results) {
    return results < 0 ? library_return_failure(vm) : library_return_success(vm, results);
}

static Value native_resume(Vm *vm, Value *arguments, int count) {
    return coroutine_resume_then(vm, first_coroutine(vm, arguments, count), arguments + 1,
                                 count - 1, finish_resume);
}

/* Nobody can close a wrapped coroutine, so one that failed is closed before its error goes on. */
static _Noreturn void propagate_error(Vm *vm, Coroutine *coroutine) {
    Value error = *vm_push(vm, vm->error);
    if (coroutine_state(vm, coroutine) == COROUTINE_DEAD &&
        coroutine_close(vm, coroutine) != STATUS_OK)
        error = vm->error;
    if (error == value_from_object(vm->memory_message))
        vm_raise_memory_error(vm);
    library_raise(vm, error, 1);
}

static Coroutine *wrapped_coroutine(const Value *arguments) {
    return value_as_coroutine(native_self(arguments)->upvalues[0]);
}

static Value finish_wrapped(Vm *vm, int results) {
    if (UNLIKELY(results < 0))
        propagate_error(vm, wrapped_coroutine(vm->execution.base));
    return library_return_pushed(vm, results);
}

static Value resume_wrapped(Vm *vm, Value *arguments, int count) {
    return coroutine_resume_then(vm, wrapped_coroutine(arguments), arguments, count,
                                 finish_wrapped);
}

static Value native_wrap(Vm *vm, Value *arguments, int count) {
    return library_native(vm, resume_wrapped, native_create(vm, arguments, count));
}

static Value native_yield(Vm *vm, Value *arguments, int count) {
    return coroutine_yield_then(vm, arguments, count, library_return_pushed);
}

static Value native_status(Vm *vm, Value *arguments, int count) {
    CoroutineState state = coroutine_state(vm, first_coroutine(vm, arguments, count));
    return library_text(vm, state_names[state]);
}

static Value native_close(Vm *vm, Value *arguments, int count) {
    Coroutine *coroutine = first_coroutine(vm, arguments, count);
    CoroutineState state = coroutine_state(vm, coroutine);
    if (state == COROUTINE_RUNNING || state == COROUTINE_NORMAL)
        vm_error(vm, "cannot close a %s coroutine", state_names[state]);
    return coroutine_close(vm, coroutine) == STATUS_OK ? VALUE_TRUE : library_return_failure(vm);
}

static Value native_isyieldable(Vm *vm, Value *arguments, int count) {
    const Coroutine *coroutine = count > 0 ? first_coroutine(vm, arguments, count) : vm->running;
    return value_from_boolean(coroutine_can_yield(vm, coroutine));
}

static Value native_running(Vm *vm, UNUSED Value *arguments, UNUSED int count) {
    return vm_return_pair(vm, value_from_object(vm->running),
                          value_from_boolean(vm->running == vm->main_coroutine));
}

Table *coroutine_library_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"close", native_close},   {"create", native_create},   {"isyieldable", native_isyieldable},
        {"resume", native_resume}, {"running", native_running}, {"status", native_status},
        {"wrap", native_wrap},     {"yield", native_yield},     {0},
    };
    return library_new(vm, functions, VALUE_NIL);
}
