/* Errors. Raising one runs the message handler where the error happened, then longjmps to the
 * innermost vm_protect of the running coroutine, across any interpreted and compiled frames. So C
 * code must not hold malloc'd memory across anything that can raise, allocation included. */
#ifndef TVM_VM_RUNTIME_ERROR_H
#define TVM_VM_RUNTIME_ERROR_H

#include "vm/vm.h"

typedef enum Status { STATUS_OK, STATUS_ERROR, STATUS_MEMORY_ERROR } Status;

typedef void ProtectedFunction(Vm *vm, void *context);

/* Runs `function`. After an error it restores the frame, closes the to-be-closed variables that
 * were left, and leaves the error value in vm->error. `handler` is xpcall's, or nil; the caller
 * keeps it alive. */
Status vm_protect(Vm *vm, ProtectedFunction *function, void *context, Value handler);

/* For the body of a coroutine: after an error the frames and variables stay as they were, so that
 * they can be inspected, and closed later. */
Status vm_catch(Vm *vm, ProtectedFunction *function, void *context);

_Noreturn void vm_raise(Vm *vm, Value error);
_Noreturn void vm_raise_memory_error(Vm *vm);

/* For an overflow while one is being handled: raises without calling the message handler. */
_Noreturn void vm_raise_handler_failure(Vm *vm);

/* Raises a message that starts with "file:line:" of the running Lua function, or, in a native, of
 * its caller. */
_Noreturn void vm_error(Vm *vm, const char *format, ...) PRINTF_LIKE(2);

/* The same for an operation of the language, which has no position when a native performs it. */
_Noreturn void vm_operation_error(Vm *vm, const char *format, ...) PRINTF_LIKE(2);

/* For a value that is no operand of the running instruction, such as one met along __index. */
enum { NO_OPERAND = -1 };

/* " (local 'x')" or the like for operand number `operand`, from 0, of those that the running
 * instruction pops; "" if it has no name or a native is running. */
const char *error_operand_name(Vm *vm, int operand);

/* "attempt to <action> a <type> value (<name>)" */
_Noreturn void vm_type_error(Vm *vm, const char *action, Value value, int operand);

/* The same for what the running instruction calls. */
_Noreturn void error_not_callable(Vm *vm, Value callee);

/* The type's name, or the __name in the value's metatable. */
const char *value_type_name(const Vm *vm, Value value);

/* To-be-closed variables. A nil or false value is not registered, and needs no closing. */
void close_register(Vm *vm, Value value);
/* Keeps the `open_count` open values that the frame holds. */
void close_innermost(Vm *vm, int64_t open_count);

/* Closes all but the outermost `remaining` variables, under protection. `status` and vm->error are
 * the error in flight, if any; returns the status after the last of them. */
Status close_down_to(Vm *vm, uint32_t remaining, Status status, Value handler);

#endif
