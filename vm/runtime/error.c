#include "vm/runtime/error.h"

#include "vm/api/state.h"
#include "vm/object/class.h"
#include "vm/runtime/audit.h"
#include "vm/runtime/frame.h"
#include "vm/runtime/hook.h"
#include "vm/runtime/inspect.h"

#include <setjmp.h>

/* What an error unwinds to. */
typedef struct Protection {
    struct Protection *previous;
    Value handler;
    const Value *base; /* of the frame that goes on */
    volatile Status status;
    jmp_buf landing;
} Protection;

/* The part of the state that unwinding puts back. */
typedef struct Standing {
    Value *base, *top, *open_top, *stack_end;
    Link position;
    int yield_barriers;
    uint32_t native_depth;
} Standing;

static Standing current_standing(const Vm *vm) {
    const Execution *execution = &vm->execution;
    return (Standing){execution->base,      execution->top,      execution->open_top,
                      execution->stack_end, execution->position, execution->yield_barriers,
                      vm->native_depth};
}

static void restore_standing(Vm *vm, const Standing *standing) {
    Execution *execution = &vm->execution;
    execution->base = standing->base;
    execution->top = standing->top;
    execution->open_top = standing->open_top;
    execution->position = standing->position;
    execution->yield_barriers = standing->yield_barriers;
    vm->native_depth = standing->native_depth;
    execution->stack_end = standing->stack_end;
    if (execution->stack_ready > execution->stack_end) {
        execution->stack_ready = execution->stack_end;
        vm_update_call_limit(vm);
    }
    hook_note_unwinding(vm);
    api_note_unwinding(vm);
}

/* The interpreter leaves some slots of a frame unwritten, and the collector marks what is in them.
 * The frames that an error has dropped must not keep their data alive that way. */
static void wipe_dropped_slots(const Execution *execution) {
    enum { WIPED_SLOTS = 48 };
    if (!execution->position && execution->top + WIPED_SLOTS <= execution->stack_end)
        memset(execution->top, 0, WIPED_SLOTS * sizeof(Value));
}

static Status attempt(Vm *vm, ProtectedFunction *function, void *context, Value handler) {
    Protection protection;
    protection.previous = vm->execution.protection;
    protection.handler = handler;
    protection.base = vm->execution.base;
    protection.status = STATUS_OK;
    vm->execution.protection = &protection;
    if (_setjmp(protection.landing) == 0)
        function(vm, context);
    vm->execution.protection = protection.previous;
    return protection.status;
}

Status vm_protect(Vm *vm, ProtectedFunction *function, void *context, Value handler) {
    Standing standing = current_standing(vm);
    uint32_t variables = vm->execution.to_be_closed.count;
    Status status = attempt(vm, function, context, handler);
    if (status == STATUS_OK)
        return status;
    restore_standing(vm, &standing);
    wipe_dropped_slots(&vm->execution);
    return close_down_to(vm, variables, status, handler);
}

Status vm_catch(Vm *vm, ProtectedFunction *function, void *context) {
    Standing standing = current_standing(vm);
    Status status = attempt(vm, function, context, VALUE_NIL);
    /* Allocation does not say where the frame stands, so its error leaves no frames to inspect. */
    if (status == STATUS_MEMORY_ERROR)
        restore_standing(vm, &standing);
    vm->native_depth = standing.native_depth;
    return status;
}

_Noreturn static void unwind(Vm *vm, Status status, Value error) {
    Protection *protection = vm->execution.protection;
    if (!protection) {
        api_panic(vm, error);
        fprintf(stderr, "tvm: unprotected error: %s\n",
                value_is(error, KIND_STRING) ? value_as_string(error)->bytes : "not a string");
        __builtin_abort();
    }
    /* Allocation does not say where the frame stands. */
    if (vm->audits_flow && status != STATUS_MEMORY_ERROR)
        audit_abandon(&vm->execution, protection->base);
    vm->error = error;
    protection->status = status;
    _longjmp(protection->landing, 1);
}

void vm_raise(Vm *vm, Value error) {
    const Protection *protection = vm->execution.protection;
    if (protection && protection->handler != VALUE_NIL) {
        vm->execution.yield_barriers++;
        error = vm_call(vm, protection->handler, &error, 1);
    }
    unwind(vm, STATUS_ERROR, error);
}

void vm_raise_memory_error(Vm *vm) {
    heap_note_shortage(vm);
    unwind(vm, STATUS_MEMORY_ERROR, value_from_object(vm->memory_message));
}

void vm_raise_handler_failure(Vm *vm) {
    unwind(vm, STATUS_ERROR, value_from_object(string_from_text(vm, "error in error handling")));
}

_Noreturn static void raise_at(Vm *vm, int64_t level, const String *message) {
    const String *where = vm_where(vm, level, level > 0);
    vm_raise(vm, value_from_object(string_format(vm, "%s%s", where->bytes, message->bytes)));
}

void vm_error(Vm *vm, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const String *message = string_format_list(vm, format, arguments);
    va_end(arguments);
    raise_at(vm, vm->execution.position ? 0 : 1, message);
}

void vm_operation_error(Vm *vm, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const String *message = string_format_list(vm, format, arguments);
    va_end(arguments);
    raise_at(vm, 0, message);
}

static const char *name_in_brackets(Vm *vm, const char *origin, const char *name) {
    return origin ? string_format(vm, " (%s '%s')", origin, name)->bytes : "";
}

const char *error_operand_name(Vm *vm, int operand) {
    Activation activation;
    if (operand == NO_OPERAND || !vm->execution.position ||
        !activation_first(&vm->execution, &activation))
        return "";
    const Prototype *prototype = activation.prototype;
    Instruction instruction = prototype->code[activation.pc];
    if (instruction.opcode == OP_GET_GLOBAL || instruction.opcode == OP_SET_GLOBAL)
        return name_in_brackets(vm, "upvalue", prototype->upvalues[instruction.a].name);
    unsigned pops = instruction_pops(instruction);
    unsigned slot = prototype->depths[activation.pc] - pops + (pops == 1 ? 0 : (unsigned)operand);
    const char *name = NULL;
    const char *origin =
        pops ? prototype_describe_slot(prototype, activation.pc, slot, &name) : NULL;
    return name_in_brackets(vm, origin, name);
}

const char *value_type_name(const Vm *vm, Value value) {
    if (value_is(value, KIND_TABLE) || value_is(value, KIND_USERDATA)) {
        Value name = value_metamethod(vm, value, META_NAME);
        if (value_is(name, KIND_STRING))
            return value_as_string(name)->bytes;
    }
    return kind_type_name(value_kind(value));
}

void vm_type_error(Vm *vm, const char *action, Value value, int operand) {
    vm_operation_error(vm, "attempt to %s a %s value%s", action, value_type_name(vm, value),
                       error_operand_name(vm, operand));
}

void error_not_callable(Vm *vm, Value callee) {
    Activation caller;
    const char *origin = NULL;
    const char *name = NULL;
    if (vm->execution.position && activation_first(&vm->execution, &caller))
        origin = activation_callee_name(vm, &caller, &name);
    vm_operation_error(vm, "attempt to call a %s value%s", value_type_name(vm, callee),
                       name_in_brackets(vm, origin, name));
}
