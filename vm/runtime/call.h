/* Calls, from every tier and from C.
 *
 * A call's frame on the value stack is     function, link, argument 1, argument 2, ...
 * and its `base` is the address of argument 1. Interpreted, compiled and native functions all
 * return a single result as their C result. For any other number they return VALUE_MULTIPLE, with
 * the results from base[-2] upward and their number in vm->result_count.
 *
 * A call can collect. Whatever C code still needs afterwards must be in a stack slot below
 * execution.top or reachable from one; a native's arguments are. */
#ifndef TVM_VM_RUNTIME_CALL_H
#define TVM_VM_RUNTIME_CALL_H

#include "vm/vm.h"

enum {
    FRAME_FUNCTION = -2,
    FRAME_LINK = -1,
    FRAME_HEADER = 2,
    /* A native may use this many slots above its arguments without asking. */
    NATIVE_FREE_SLOTS = 32,
    /* Of any frame, compiled ones with all that is inlined in them too. */
    FRAME_SIZE_LIMIT = 2 * PROTOTYPE_SLOT_LIMIT,
    /* Twice lua5.4's, since a frame takes a few slots more here. */
    STACK_SLOT_LIMIT = 2000000,
    /* As in lua5.4: how many values a native may return, and how deep calls from C may nest. */
    RESULT_LIMIT = 1000000,
    NATIVE_DEPTH_LIMIT = 200,
    /* What a stack has beyond its limit, for handling the overflow. */
    STACK_SPARE_SLOTS = 16384,
};

/* For natives. */

/* The native that was called with `arguments`, for its upvalues. */
ALWAYS_INLINE Native *native_self(const Value *arguments) {
    return value_as_native(arguments[FRAME_FUNCTION]);
}

/* Makes room for `count` more slots above execution.top; false if the stack cannot hold them. */
bool vm_reserve(Vm *vm, size_t count);

/* Returns the slot, which keeps the value alive until the native returns. */
ALWAYS_INLINE Value *vm_push(Vm *vm, Value value) {
    *vm->execution.top = value;
    return vm->execution.top++;
}

/* `return vm_return(...)` returns `count` values, for which there must be room. They may be
 * anywhere, also in the native's own slots. */
ALWAYS_INLINE Value vm_return(Vm *vm, const Value *values, size_t count) {
    if (count == 1)
        return values[0];
    Value *results = vm->execution.base + FRAME_FUNCTION;
    for (size_t i = 0; i < count; i++)
        results[i] = values[i];
    vm->result_count = (int64_t)count;
    return VALUE_MULTIPLE;
}

ALWAYS_INLINE Value vm_return_nothing(Vm *vm) {
    return vm_return(vm, NULL, 0);
}

ALWAYS_INLINE Value vm_return_pair(Vm *vm, Value first, Value second) {
    return vm_return(vm, (Value[]){first, second}, 2);
}

/* Calls any value and returns its first result, or nil. Also for the runtime's metamethod calls. */
Value vm_call(Vm *vm, Value function, const Value *arguments, int count);

/* The same, but pushes all the results and returns their number. For natives and hosts only. */
int vm_call_pushing(Vm *vm, Value function, const Value *arguments, int count);

/* The same without results, for LINK_FOR_HOOK or LINK_FOR_FINALIZER. */
void vm_call_for(Vm *vm, Link purpose, Value function, const Value *arguments, int count);

/* For the tiers. */

/* Calls whatever is in the frame at `base`, whose link is set. */
Value call_frame(Vm *vm, Value *base, int64_t count);

/* Replaces a called value that is no function by its __call metamethod, as often as it takes.
 * Returns the new number of arguments. */
int64_t call_resolve(Vm *vm, Value *base, int64_t count);

/* Makes the slots below `end` usable, or raises "stack overflow". */
void stack_extend(Vm *vm, const Value *end);
bool stack_try_extend(Vm *vm, const Value *end);

#endif
