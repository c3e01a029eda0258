#include "vm/runtime/hook.h"

#include "vm/gc/collector.h"
#include "vm/interpreter/interpreter.h"
#include "vm/runtime/coroutine.h"
#include "vm/runtime/inspect.h"

static Hook *running_hook(Vm *vm) {
    return coroutine_hook(vm->running);
}

static void update_events(Vm *vm, Hook *hook) {
    hook->active_events = hook->paused_depth ? 0 : hook->events;
    vm->hook_events = running_hook(vm)->active_events;
    vm_update_call_limit(vm);
}

/* The function that goes on next is the first Lua one from `level` up. */
static void find_last_pc(Hook *hook, const Execution *execution, int level) {
    Activation activation;
    bool found = activation_at(execution, level, &activation);
    while (found && !activation.prototype)
        found = activation_next(&activation);
    hook->last_pc = found ? activation.pc : HOOK_BEFORE_START;
}

static void hook_frames(Vm *vm, const Execution *execution) {
    bool had_compiled_frame = false;
    Activation activation;
    for (bool found = activation_first(execution, &activation); found;
         found = activation_next(&activation)) {
        if (activation.prototype)
            routine_set_hooked(vm, value_as_closure(activation.function)->routine, true);
        had_compiled_frame |= activation_invalidate(&activation);
    }
    if (had_compiled_frame)
        vm->callbacks.assumption_broken(vm);
}

void hook_release(Vm *vm, Hook *hook) {
    vm->hook_count -= hook->is_counted;
    hook->is_counted = false;
}

void hook_set(Vm *vm, Coroutine *coroutine, Value function, unsigned events, int32_t count) {
    Hook *hook = coroutine_hook(coroutine);
    hook->function = events ? function : VALUE_NIL;
    gc_barrier(vm, value_as_object(value_from_object(coroutine)), function);
    hook->events = (uint8_t)events;
    hook->count = hook->countdown = count;
    if (!events) {
        hook_release(vm, hook);
    } else if (!hook->is_counted) {
        hook->is_counted = true;
        vm->hook_count++;
        const Execution *execution = coroutine_execution(vm, coroutine);
        hook_frames(vm, execution);
        find_last_pc(hook, execution, 0);
    }
    update_events(vm, hook);
}

/* Pausing. */

static void call_paused(Vm *vm, Link purpose, Value function, const Value *arguments, int count) {
    Hook *hook = running_hook(vm);
    uint32_t outer_depth = hook->paused_depth;
    if (!outer_depth)
        hook->paused_depth = vm->native_depth + 1;
    update_events(vm, hook);
    vm_call_for(vm, purpose, function, arguments, count);
    hook->paused_depth = outer_depth;
    update_events(vm, hook);
}

void hook_note_unwinding(Vm *vm) {
    Hook *hook = running_hook(vm);
    if (hook->paused_depth > vm->native_depth) {
        hook->paused_depth = 0;
        update_events(vm, hook);
    }
    if (vm->hook_events)
        find_last_pc(hook, &vm->execution, 0);
}

void hook_call_finalizer(Vm *vm, Value finalizer, Value object) {
    call_paused(vm, LINK_FOR_FINALIZER, finalizer, &object, 1);
    if (vm->hook_events)
        find_last_pc(running_hook(vm), &vm->execution, 0);
}

/* Events. */

static void report(Vm *vm, HookPoint point, const char *event, Value line) {
    Execution *execution = &vm->execution;
    Value *frame = point.top - HOOK_NOTE_PC;
    frame[HOOK_NOTE_PC] = value_from_small(point.pc);
    frame[HOOK_NOTE_FIRST] = value_from_small(point.count ? point.values - execution->base : 0);
    frame[HOOK_NOTE_COUNT] = value_from_small(point.count);

    Hook *hook = running_hook(vm);
    Value **top = execution->position ? &execution->open_top : &execution->top;
    Value *saved_top = *top;
    int64_t result_count = vm->result_count;
    uint32_t last_pc = hook->last_pc;
    *top = point.top + HOOK_NOTE_SLOTS;
    coroutine_forbid_yield(vm, 1);
    call_paused(vm, LINK_FOR_HOOK, hook->function,
                (Value[]){value_from_object(string_from_text(vm, event)), line}, 2);
    coroutine_forbid_yield(vm, -1);
    *top = saved_top;
    vm->result_count = result_count;
    hook->last_pc = last_pc;
}

void hook_report_call(Vm *vm, HookPoint point) {
    bool is_tail_call = frame_origin(vm->execution.base)[FRAME_LINK] & LINK_TAIL_CALL;
    if (vm->hook_events & HOOK_CALL)
        report(vm, point, is_tail_call ? "tail call" : "call", VALUE_NIL);
    if (vm->execution.position)
        running_hook(vm)->last_pc = HOOK_BEFORE_START;
}

void hook_report_return(Vm *vm, HookPoint point) {
    if (vm->hook_events & HOOK_RETURN)
        report(vm, point, "return", VALUE_NIL);
    if (vm->hook_events & HOOK_LINE)
        find_last_pc(running_hook(vm), &vm->execution, 1);
}

void hook_report_line(Vm *vm, HookPoint point, uint32_t line) {
    if (vm->hook_events & HOOK_LINE)
        report(vm, point, "line", line ? value_from_small(line) : VALUE_NIL);
}

void hook_report_count(Vm *vm, HookPoint point) {
    if (vm->hook_events & HOOK_COUNT)
        report(vm, point, "count", VALUE_NIL);
}

/* Natives. */

Value hook_call_native(Vm *vm, Value *base, int64_t count) {
    Value function = base[FRAME_FUNCTION];
    Link link = base[FRAME_LINK] |= LINK_IS_HOOKED;
    HookPoint point = {.top = base + count, .values = base, .count = count};
    frame_stand_at_entry(vm, base, count);
    hook_report_call(vm, point);
    Value result = frame_call_native(vm, base, count);
    if (!vm->hook_events)
        return result;

    /* The results have overwritten the frame, which the hook must still find. */
    point.count = result == VALUE_MULTIPLE ? vm->result_count : 1;
    memmove(base, result == VALUE_MULTIPLE ? base + FRAME_FUNCTION : &result,
            (size_t)point.count * sizeof *base);
    base[FRAME_FUNCTION] = function;
    base[FRAME_LINK] = link;
    point.top = base + point.count;
    frame_stand_at_entry(vm, base, point.count);
    hook_report_return(vm, point);
    return vm_return(vm, base, (size_t)point.count);
}

/* Compiled code that calls a native in tail position returns without another look at its state. */
static void report_compiled_tail_caller(Vm *vm, HookPoint point) {
    Value *base = vm->execution.base;
    Link link = base[FRAME_LINK];
    const FrameMap *map = ((const CompiledSite *)link_pointer(link))->map;
    if (!map->is_tail_call)
        return;
    vm->execution.base = base - map->callee_base;
    vm->execution.position = link;
    hook_report_return(vm, point);
    frame_stand_at_entry(vm, base, point.top - base);
}

Value hook_return_late(Vm *vm, const Value *values, size_t count) {
    Link link = vm->execution.base[FRAME_LINK];
    if ((link & LINK_IS_HOOKED) || !vm_reserve(vm, count))
        return vm_return(vm, values, count);
    HookPoint point = {.values = vm->execution.top, .count = (int64_t)count};
    for (size_t i = 0; i < count; i++)
        vm_push(vm, values[i]);
    point.top = vm->execution.top;
    hook_report_return(vm, point);
    if (link_kind(link) == LINK_COMPILED)
        report_compiled_tail_caller(vm, point);
    return vm_return(vm, point.values, count);
}
