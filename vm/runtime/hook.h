/* Debug hooks, which each coroutine has of its own.
 *
 * While a coroutine has one it runs no compiled code, so every tier gives the same events. Setting
 * it invalidates the compiled frames on its stack and makes vm->call_limit NULL, which sends every
 * call down the slow path. There each routine gets the handler of interpreter/hooked.c in all of
 * its steps, until no coroutine has a hook. So the fast paths hold no test for hooks. */
#ifndef TVM_VM_RUNTIME_HOOK_H
#define TVM_VM_RUNTIME_HOOK_H

#include "vm/runtime/call.h"

typedef enum HookEvent { HOOK_CALL = 1, HOOK_RETURN = 2, HOOK_LINE = 4, HOOK_COUNT = 8 } HookEvent;

/* In Hook.last_pc: the function has not begun. */
#define HOOK_BEFORE_START UINT32_MAX

typedef struct Hook {
    Value function;
    int32_t count, countdown;
    uint32_t last_pc;      /* for line events: what the innermost Lua function last began */
    uint32_t paused_depth; /* the vm->native_depth of the hook or finalizer that runs, or 0 */
    uint8_t events;        /* as they were asked for */
    uint8_t active_events; /* the same, but none while paused; vm->hook_events is a copy */
    bool is_counted;       /* in vm->hook_count */
} Hook;

/* Below a hook's frame, three small integers describe the function that the event is about: its
 * pc, and the first slot and the number of the values that it receives or returns. */
enum { HOOK_NOTE_PC = -6, HOOK_NOTE_FIRST, HOOK_NOTE_COUNT, HOOK_NOTE_SLOTS = 3 };

/* Without events, this removes the hook. */
void hook_set(Vm *vm, Coroutine *coroutine, Value function, unsigned events, int32_t count);

/* For a coroutine that will not run again. */
void hook_release(Vm *vm, Hook *hook);

/* Where the running frame stands for an event, and the values that it passes. */
typedef struct HookPoint {
    uint32_t pc;
    Value *top; /* the first free slot */
    const Value *values;
    int64_t count;
} HookPoint;

/* Each calls the hook, if it asked for that event. vm->execution describes the frame. */
void hook_report_call(Vm *vm, HookPoint point);
void hook_report_return(Vm *vm, HookPoint point);
void hook_report_line(Vm *vm, HookPoint point, uint32_t line);
void hook_report_count(Vm *vm, HookPoint point);

/* As frame_call_native, with both events. */
Value hook_call_native(Vm *vm, Value *base, int64_t count);

/* Calls an object's finalizer, which no hook sees. */
void hook_call_finalizer(Vm *vm, Value finalizer, Value object);

/* After an error has unwound to vm->native_depth. */
void hook_note_unwinding(Vm *vm);

Value hook_return_late(Vm *vm, const Value *values, size_t count);

/* As vm_return, for a native during which a hook may have been set. */
ALWAYS_INLINE Value hook_return(Vm *vm, const Value *values, size_t count) {
    return UNLIKELY(vm->hook_events) ? hook_return_late(vm, values, count)
                                     : vm_return(vm, values, count);
}

#endif
