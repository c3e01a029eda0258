#include "vm/runtime/call_from_c.h"

#include "vm/object/class.h"
#include "vm/runtime/coroutine.h"
#include "vm/runtime/error.h"
#include "vm/runtime/frame.h"
#include "vm/runtime/hook.h"
#include "vm/runtime/inspect.h"

enum {
    /* The stack is made ready in steps of this many slots. */
    STACK_STEP = 256,
    /* How much deeper than NATIVE_DEPTH_LIMIT a message handler may go. */
    NATIVE_DEPTH_SPARE = 20,
};

bool stack_try_extend(Vm *vm, const Value *end) {
    Execution *execution = &vm->execution;
    if (end <= execution->stack_ready)
        return true;
    if (end > execution->stack_end)
        return false;
    Value *ready = execution->stack_start + (end - execution->stack_start) + STACK_STEP;
    if (ready > execution->stack_end)
        ready = execution->stack_end;
    /* A native may have pushed into room that it reserved before a collection took it back. */
    Value *first = execution->position ? execution->stack_ready : execution->top;
    if (first < execution->stack_ready)
        first = execution->stack_ready;
    if (first < ready)
        memset(first, 0, (size_t)(ready - first) * sizeof *first);
    execution->stack_ready = ready;
    coroutine_note_stack_growth(vm);
    vm_update_call_limit(vm);
    return true;
}

void stack_extend(Vm *vm, const Value *end) {
    coroutine_check_stack_growth(vm);
    if (stack_try_extend(vm, end))
        return;
    Execution *execution = &vm->execution;
    if (execution->stack_end > execution->stack_start + STACK_SLOT_LIMIT)
        vm_raise_handler_failure(vm);
    execution->stack_end += STACK_SPARE_SLOTS; /* until vm_protect has caught the error */
    vm_error(vm, "stack overflow");
}

bool vm_reserve(Vm *vm, size_t count) {
    return count < RESULT_LIMIT &&
           stack_try_extend(vm, vm->execution.top + count + NATIVE_FREE_SLOTS);
}

void frame_make_room(Vm *vm, Value *base, int64_t count, int64_t slots) {
    frame_stand_at_entry(vm, base, count);
    if (vm->requests)
        vm_poll(vm);
    stack_extend(vm, base + slots);
}

void frame_poll_with_result(Vm *vm, Value *callee, Value result) {
    Execution *execution = &vm->execution;
    int64_t count = vm->result_count;
    if (result != VALUE_MULTIPLE)
        callee[FRAME_FUNCTION] = result;
    execution->open_top = callee + FRAME_FUNCTION + (result == VALUE_MULTIPLE ? count : 1);
    vm_poll(vm);
    execution->open_top = NULL;
    vm->result_count = count;
}

Value *frame_enter_vararg(Value *base, int64_t count, int64_t parameter_count) {
    for (; count < parameter_count; count++)
        base[count] = VALUE_NIL;
    Value *moved = base + count + FRAME_HEADER;
    moved[FRAME_FUNCTION] = base[FRAME_FUNCTION];
    moved[FRAME_LINK] = link_make(LINK_VARARG, (uintptr_t)(moved - base));
    for (int64_t i = 0; i < parameter_count; i++) {
        moved[i] = base[i];
        base[i] = VALUE_NIL;
    }
    return moved;
}

void frame_copy_varargs(const Value *base, int64_t parameter_count, Value *target, int64_t wanted) {
    int64_t count = frame_vararg_count(base, parameter_count);
    const Value *values = base + FRAME_FUNCTION - count;
    for (int64_t i = 0; i < wanted; i++)
        target[i] = i < count ? values[i] : VALUE_NIL;
}

int64_t frame_push_varargs(Vm *vm, const Value *base, int64_t parameter_count, Value *target) {
    int64_t count = frame_vararg_count(base, parameter_count);
    if (UNLIKELY(target + count + NATIVE_FREE_SLOTS > vm->execution.stack_ready))
        stack_extend(vm, target + count + NATIVE_FREE_SLOTS);
    move_down(target, base + FRAME_FUNCTION - count, count);
    return vm->result_count = count;
}

Value frame_return(Vm *vm, Value *base, const Value *values, int64_t count) {
    if (count == 1)
        return values[0];
    move_down(frame_origin(base) + FRAME_FUNCTION, values, count);
    vm->result_count = count;
    return VALUE_MULTIPLE;
}

Value *frame_replace(Value *base, const Value *callee, int64_t count) {
    base = frame_origin(base);
    base[FRAME_FUNCTION] = callee[FRAME_FUNCTION];
    base[FRAME_LINK] |= LINK_TAIL_CALL;
    move_down(base, callee, count);
    return base;
}

void frame_spread_results(const Vm *vm, Value *base, Value result, int64_t wanted) {
    Value *results = base + FRAME_FUNCTION;
    int64_t count = result == VALUE_MULTIPLE ? vm->result_count : 1;
    if (result != VALUE_MULTIPLE)
        results[0] = result;
    for (; count < wanted; count++) {
        results[count] = VALUE_NIL;
        __asm__("");
    }
}

int64_t call_resolve(Vm *vm, Value *base, int64_t count) {
    /* The chain is measured first, so that the arguments move once and a ring overflows quickly. */
    int64_t length = 0;
    Value callee = base[FRAME_FUNCTION];
    /* Compiled code can only call a table directly if it has a class. */
    if (value_is(callee, KIND_TABLE))
        class_refresh(vm, value_as_table(callee));
    for (; !value_is_function(callee); length++) {
        Value handler = value_metamethod(vm, callee, META_CALL);
        if (handler == VALUE_NIL)
            error_not_callable(vm, callee);
        stack_extend(vm, base + count + length + 1 + NATIVE_FREE_SLOTS);
        callee = handler;
    }
    memmove(base + length, base, (size_t)count * sizeof *base);
    for (int64_t i = length - 1; i >= 0; i--)
        base[i] =
            i == length - 1 ? base[FRAME_FUNCTION] : value_metamethod(vm, base[i + 1], META_CALL);
    base[FRAME_FUNCTION] = callee;
    return count + length;
}

Value call_frame(Vm *vm, Value *base, int64_t count) {
    if (UNLIKELY(!value_is_function(base[FRAME_FUNCTION])))
        count = call_resolve(vm, base, count);
    if (value_as_object(base[FRAME_FUNCTION])->kind == KIND_NATIVE)
        return UNLIKELY(vm->hook_events) ? hook_call_native(vm, base, count)
                                         : frame_call_native(vm, base, count);
    const Routine *routine = frame_routine(base);
    return routine->entry(vm, base, count, routine->links);
}

void call_check_native_depth(Vm *vm) {
    if (vm->native_depth >= NATIVE_DEPTH_LIMIT + NATIVE_DEPTH_SPARE)
        vm_raise_handler_failure(vm);
    if (vm->native_depth < NATIVE_DEPTH_LIMIT)
        vm->native_depth = NATIVE_DEPTH_LIMIT; /* the native stack ran out first */
    if (vm->native_depth == NATIVE_DEPTH_LIMIT)
        vm_operation_error(vm, "C stack overflow");
}

Value vm_call(Vm *vm, Value function, const Value *arguments, int count) {
    Value *top = vm->execution.position ? execution_top(&vm->execution) : vm->execution.top;
    return frame_first_result(vm, top - FRAME_SAVED_POSITION,
                              call_at(vm, top, 0, function, arguments, count));
}

void vm_call_for(Vm *vm, Link purpose, Value function, const Value *arguments, int count) {
    call_at(vm, execution_top(&vm->execution), purpose, function, arguments, count);
}

int vm_call_pushing(Vm *vm, Value function, const Value *arguments, int count) {
    Value *top = vm->execution.top;
    Value result = call_at(vm, top, 0, function, arguments, count);
    if (result != VALUE_MULTIPLE) {
        vm_push(vm, result);
        return 1;
    }
    move_down(top, top - FRAME_SAVED_POSITION + FRAME_FUNCTION, vm->result_count);
    vm->execution.top += vm->result_count;
    return (int)vm->result_count;
}
