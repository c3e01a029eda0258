/* Coroutines. Each runs on a native stack of its own, so it can yield through compiled frames,
 * pcall, metamethods and natives alike.
 *
 * Stacks come in pairs, one native and one of values, from a bounded pool. A coroutine keeps the
 * addresses of the pair that it started on, since its frames point into them. When more coroutines
 * are alive than there are pairs, they share: the used part of an idle occupant is copied out, and
 * copied back when it is resumed. */
#ifndef TVM_VM_RUNTIME_COROUTINE_H
#define TVM_VM_RUNTIME_COROUTINE_H

#include "vm/runtime/error.h"
#include "vm/runtime/hook.h"

typedef enum CoroutineState {
    COROUTINE_SUSPENDED,
    COROUTINE_RUNNING,
    COROUTINE_NORMAL,
    COROUTINE_DEAD,
} CoroutineState;

ALWAYS_INLINE Coroutine *value_as_coroutine(Value value) {
    return value_as_pointer(value);
}

/* Makes the main coroutine, on the calling thread's native stack, and sets up vm->execution as a
 * native frame without arguments at FRAME_HEADER slots from stack_start, with a zero link. Every
 * coroutine's stack starts that way. */
void coroutines_open(Vm *vm);
void coroutines_close(Vm *vm);

/* For the collector. The running coroutine and its resumers are roots. */
void coroutines_trace_active(Vm *vm);
void coroutine_trace(Vm *vm, Coroutine *coroutine);
void coroutines_sweep(Vm *vm, bool full);

/* For the end of a run: tells the audit that no frame will go on. */
void coroutines_abandon(Vm *vm);

Coroutine *coroutine_new(Vm *vm, Value function);
CoroutineState coroutine_state(const Vm *vm, const Coroutine *coroutine);

/* These three are for natives. Resuming pushes what the coroutine yields or returns and gives their
 * number; or gives -1, with the error, or why it cannot be resumed, in vm->error. Yielding pushes
 * what the next resume passes. */
int coroutine_resume(Vm *vm, Coroutine *coroutine, const Value *arguments, int count);
int coroutine_yield(Vm *vm, const Value *values, int count);

/* The same as the whole of a native, which returns what `finish` makes of the number. Each return
 * after a switch is mispredicted, and this leaves just one. */
typedef Value SwitchFinish(Vm *vm, int count);
Value coroutine_resume_then(Vm *vm, Coroutine *coroutine, const Value *arguments, int count,
                            SwitchFinish *finish);
Value coroutine_yield_then(Vm *vm, const Value *values, int count, SwitchFinish *finish);

/* Makes a protected call, which cannot yield, on a coroutine that has no frames and no body, and
 * leaves it so. `call` has the message handler, the function and `count` arguments. Returns as
 * resuming does. */
int coroutine_call(Vm *vm, Coroutine *coroutine, const Value *call, int count);

/* Closes a suspended or dead coroutine's variables; an error is left in vm->error. */
Status coroutine_close(Vm *vm, Coroutine *coroutine);

/* Closes the main coroutine's variables from whichever one runs, which must not go on. */
void coroutine_close_main(Vm *vm);

/* As in lua5.4, the main coroutine cannot yield, nor can code that most natives call back. Such a
 * native brackets its calls with +1 and -1; vm_protect undoes what an error skipped. */
bool coroutine_can_yield(const Vm *vm, const Coroutine *coroutine);

static inline void coroutine_forbid_yield(Vm *vm, int change) {
    vm->execution.yield_barriers += change;
}

Hook *coroutine_hook(Coroutine *coroutine);

/* Counts the running coroutine's stack as memory in use, after `stack_ready` has moved up. The
 * second raises the memory error if a deep stack has passed the limit. */
void coroutine_note_stack_growth(Vm *vm);
void coroutine_check_stack_growth(Vm *vm);

/* The coroutine's frames, for inspect.h. */
const Execution *coroutine_execution(Vm *vm, Coroutine *coroutine);

#endif
