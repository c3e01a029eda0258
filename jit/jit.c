#include "jit/jit.h"

#include "vm/interpreter/interpreter.h"

static int32_t on_hot(Vm *vm, Routine *routine, uint32_t header) {
    (void)header;
    if (vm->counting != COUNTING_OFF)
        routine_start_profiling(vm, routine);
    return INT32_MAX;
}

void jit_attach(Vm *vm, const JitOptions *options) {
    vm->counting = options->max_tier > 0 ? options->counting : COUNTING_OFF;
    vm->callbacks.hot = on_hot;
}

JitStatistics jit_statistics(const Vm *vm) {
    (void)vm;
    return (JitStatistics){0};
}

void jit_detach(Vm *vm) {
    vm->callbacks.hot = NULL;
}
