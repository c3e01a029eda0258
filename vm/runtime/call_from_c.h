/* The body of a call from C, which call.c and Lua's C API each inline. */
#ifndef TVM_VM_RUNTIME_CALL_FROM_C_H
#define TVM_VM_RUNTIME_CALL_FROM_C_H

#include "vm/runtime/frame.h"

/* Raises "C stack overflow", unless that is being handled. */
void call_check_native_depth(Vm *vm);

/* Few values move at a time, and memmove would cost more than it saves. */
ALWAYS_INLINE void move_down(Value *target, const Value *source, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        target[i] = source[i];
        __asm__("");
    }
}

/* Calls with the new frame at `top`. */
ALWAYS_INLINE Value call_at(Vm *vm, Value *top, Link purpose, Value function,
                            const Value *arguments, int count) {
    Execution *execution = &vm->execution;
    Value *base = top - FRAME_SAVED_POSITION;
    if (UNLIKELY(++vm->native_depth >= NATIVE_DEPTH_LIMIT ||
                 (uintptr_t)__builtin_dwarf_cfa() < execution->native_hard_limit))
        call_check_native_depth(vm);
    if (UNLIKELY(base + count + NATIVE_FREE_SLOTS > execution->stack_ready))
        stack_extend(vm, base + count + NATIVE_FREE_SLOTS);

    Value *caller = execution->base;
    Value *open_top = execution->open_top;
    Link position = execution->position;
    base[FRAME_SAVED_POSITION] = position;
    base[FRAME_FUNCTION] = function;
    base[FRAME_LINK] = link_make(LINK_FROM_C, (uintptr_t)(base - caller)) | purpose;
    move_down(base, arguments, count);
    execution->open_top = NULL;
    Value result = LIKELY(value_is(function, KIND_CLOSURE))
                       ? frame_routine(base)->entry(vm, base, count, frame_routine(base)->links)
                       : call_frame(vm, base, count);
    execution->base = caller;
    execution->position = position;
    execution->top = top;
    execution->open_top = open_top;
    vm->native_depth--;
    return result;
}

#endif
