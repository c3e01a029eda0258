/* To-be-closed variables. Each coroutine lists its own with their values, so that closing them
 * after an error needs nothing from the frames that are gone. */
#include "vm/object/class.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"
#include "vm/runtime/inspect.h"

_Noreturn static void refuse(Vm *vm) {
    Activation activation;
    activation_first(&vm->execution, &activation);
    const Prototype *prototype = activation.prototype;
    unsigned slot = prototype->code[activation.pc].a;
    const char *name = "?";
    for (uint32_t i = 0; i < prototype->local_count; i++) {
        const LocalInfo *local = &prototype->locals[i];
        if (local->slot == slot && local->first_pc <= activation.pc + 1 &&
            activation.pc < local->end_pc)
            name = local->name;
    }
    vm_operation_error(vm, "variable '%s' got a non-closable value", name);
}

void close_register(Vm *vm, Value value) {
    if (value_metamethod(vm, value, META_CLOSE) == VALUE_NIL)
        refuse(vm);
    VECTOR_PUSH(vm->execution.to_be_closed, value);
}

/* `arguments` are the variable's value and the error. */
static void call_metamethod(Vm *vm, void *arguments) {
    const Value *values = arguments;
    vm_call(vm, value_metamethod(vm, values[0], META_CLOSE), values, 2);
}

void close_innermost(Vm *vm, int64_t open_count) {
    Execution *execution = &vm->execution;
    Value call[] = {execution->to_be_closed.items[--execution->to_be_closed.count], VALUE_NIL};
    execution->open_top = execution_top(execution) + open_count;
    call_metamethod(vm, call);
    execution->open_top = NULL;
    vm->result_count = open_count;
}

Status close_down_to(Vm *vm, uint32_t remaining, Status status, Value handler) {
    Execution *execution = &vm->execution;
    while (execution->to_be_closed.count > remaining) {
        /* The error waits in a slot, since the metamethod may drop its argument and collect. */
        Value error = status == STATUS_OK ? VALUE_NIL : vm->error;
        Value **top = execution->position ? &execution->open_top : &execution->top;
        Value *saved_top = *top;
        Value *keeper = execution_top(execution);
        *keeper = error;
        *top = keeper + 1;
        Value call[] = {execution->to_be_closed.items[--execution->to_be_closed.count], error};
        Status outcome = vm_protect(vm, call_metamethod, call, handler);
        *top = saved_top;
        if (outcome == STATUS_OK)
            vm->error = error;
        else
            status = outcome;
    }
    return status;
}
