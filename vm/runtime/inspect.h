/* The call stack as a script sees it: the same for interpreted, compiled and inlined frames. */
#ifndef TVM_VM_RUNTIME_INSPECT_H
#define TVM_VM_RUNTIME_INSPECT_H

#include "vm/vm.h"

/* One activation. Valid until Lua code runs or another coroutine is inspected. */
typedef struct Activation {
    Value function;
    const Prototype *prototype; /* NULL for a native */
    uint32_t pc;
    bool is_tail_call;
    Value *base;

    /* In the function that a call or return event is about: the values that it passes. */
    Value *transferred;
    int transfer_count;

    /* The walk's own state. */
    Value *physical_base;
    Link position;
    int inline_depth;
} Activation;

/* Level 0 of an execution (see coroutine_execution), and then each caller. False if there is none.
 */
bool activation_first(const Execution *execution, Activation *activation);
bool activation_next(Activation *activation);
bool activation_at(const Execution *execution, int64_t level, Activation *activation);

/* -1 for a native. */
int activation_line(const Activation *activation);

/* How the caller named the function: returns "global", "local", "method", "field", "upvalue",
 * "constant", "metamethod", "for iterator" or "hook" and sets `*name`; or NULL. */
const char *activation_name(const Vm *vm, const Activation *activation, const char **name);

/* The same for whatever the Lua function `caller` is calling. */
const char *activation_callee_name(const Vm *vm, const Activation *caller, const char **name);

/* Local `number` as debug.getlocal counts them: returns its name, or NULL. */
const char *activation_get_local(const Activation *activation, int number, Value *value);
const char *activation_set_local(Vm *vm, const Activation *activation, int number, Value value);

/* The number, among the locals, of the first value that is transferred. */
int activation_first_transfer(const Activation *activation);

/* Makes a compiled frame leave its code after its current call; false for any other frame. The
 * caller then tells the compiler, by VmCallbacks.assumption_broken. */
bool activation_invalidate(const Activation *activation);

/* "file:line: " for the function at `level` of the running coroutine, or "". A stripped function
 * has the line -1, unless `needs_line` makes that "" too. */
String *vm_where(Vm *vm, int64_t level, bool needs_line);

/* For the collector: marks what the frames of an execution hold. Its value stack may be a copy,
 * `displacement` bytes from the addresses in `execution`, that ends at execution_top. */
void execution_trace(Vm *vm, Execution *execution, ptrdiff_t displacement);

/* The end of the slots that the frames may touch without another check. */
Value *execution_extent(const Execution *execution);

/* The first slot that no frame uses. */
Value *execution_top(const Execution *execution);

#endif
