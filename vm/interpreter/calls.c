/* Handlers for calls and returns, and the ways into the interpreter.
 *
 * A return reads its frame's link. If that names a step and lacks LINK_LEAVES, the interpreter goes
 * on after that step. Otherwise the chain of handlers ends, and the result goes to the C code that
 * began it. */
#include "vm/interpreter/decimation.h"
#include "vm/interpreter/record.h"
#include "vm/runtime/hook.h"

ALWAYS_INLINE bool returns_to_step(Link link) {
    return (link & ~LINK_TAIL_CALL) >> LINK_KIND_SHIFT == LINK_INTERPRETED;
}

/* A metamethod returns to a step only if compiled code had inlined it, and has left both frames to
 * the interpreter. So every slot is filled in, as the bytecode has them. */
OUT_OF_LINE Value finish_operation(Vm *vm, Value *base, const Step *step, Value result) {
    const Routine *routine = frame_routine(base);
    uint32_t pc = routine_pc(routine, step);
    Instruction instruction = routine->prototype->code[pc];
    Value *operands = base + routine->prototype->depths[pc] - instruction_pops(instruction);
    if (instruction.opcode >= OP_EQUAL)
        result =
            value_from_boolean(value_is_truthy(result) != (instruction.opcode == OP_NOT_EQUAL));
    if (instruction.opcode == OP_GET_METHOD)
        operands[FRAME_HEADER] = operands[0];
    operands[0] = result;
    interpreter_stand_at(vm, base, pc + 1);
    return run(vm, base, link_pointer(vm->execution.position));
}

OUT_OF_LINE Value deliver_in_general(Vm *vm, Value *callee, Step *step, Value result) {
    Value *base = callee - step->callee_base;
    if (step->wanted == WANTED_ONE_AT_MOST)
        return store_result(vm, base, step, frame_first_result(vm, callee, result));
    if (step->wanted == WANTED_BY_OPERATION)
        return finish_operation(vm, base, step, frame_first_result(vm, callee, result));
    if (step->wanted == WANTED_SEVERAL) {
        frame_spread_results(vm, callee, result, step->c);
    } else if (result != VALUE_MULTIPLE) {
        callee[FRAME_FUNCTION] = result;
        vm->result_count = 1;
    }
    return run_next(vm, base, step);
}

/* Gives the C result of the frame at `callee` to the step that made the call. */
ALWAYS_INLINE Value deliver(Vm *vm, Value *callee, Step *step, Value result) {
    if (UNLIKELY(step->wanted != WANTED_ONE_AT_MOST || result == VALUE_MULTIPLE))
        return deliver_in_general(vm, callee, step, result);
    return store_result(vm, callee - step->callee_base, step, result);
}

ALWAYS_INLINE Value finish(Vm *vm, Value *callee, Link link, Value result) {
    return returns_to_step(link) ? deliver(vm, callee, link_pointer(link), result) : result;
}

ALWAYS_INLINE void fill_parameters(Value *base, int64_t count, const Routine *routine) {
    for (int64_t i = count; i < routine->parameter_count; i++) {
        base[i] = VALUE_NIL;
        __asm__(""); /* too few to be worth the call to memset that this loop would become */
    }
}

OUT_OF_LINE Value call_compiled(Vm *vm, Value *base, int64_t count, const Routine *routine) {
    Link link = base[FRAME_LINK];
    if (!returns_to_step(link))
        return routine->entry(vm, base, count, routine->links);
    return deliver(vm, base, link_pointer(link), routine->entry(vm, base, count, routine->links));
}

/* All that can stand between a call and the function's first step. */
OUT_OF_LINE Value enter_in_general(Vm *vm, Value *base, int64_t count, Routine *routine) {
    bool is_sample = false;
    if (routine->countdown <= 0 && !routine->links) {
        frame_stand_at_entry(vm, base, count);
        if (!routine->steps)
            routine_quicken(vm, routine);
        is_sample = decimation_try_renew(vm, &routine->countdown, &routine->details->pace) ||
                    decimation_renew(vm, routine, NULL);
    }
    if (routine->links) {
        routine->countdown = 0;
        if (compiled_code_may_run(vm))
            return call_compiled(vm, base, count, routine);
    }
    int64_t slots = routine->frame_size;
    if (routine->is_vararg)
        slots += count + routine->parameter_count + FRAME_HEADER;
    if (base + slots > vm->call_limit)
        frame_make_room(vm, base, count, slots);
    if (routine->is_vararg)
        base = frame_enter_vararg(base, count, routine->parameter_count);
    else
        fill_parameters(base, count, routine);
    if (UNLIKELY(vm->hook_events))
        report_entry(vm, base);
    return run(vm, base, is_sample ? step_twin(routine, routine->steps) : routine->steps);
}

ALWAYS_INLINE Value enter(Vm *vm, Value *base, int64_t count) {
    Routine *routine = frame_routine(base);
    if (UNLIKELY(--routine->countdown <= 0 || routine->is_vararg ||
                 base + routine->frame_size > vm->call_limit))
        return enter_in_general(vm, base, count, routine);
    fill_parameters(base, count, routine);
    return run(vm, base, routine->steps);
}

Value interpreter_enter(Vm *vm, Value *base, int64_t count, const uint64_t *links) {
    (void)links;
    base[FRAME_LINK] |= LINK_LEAVES;
    return enter(vm, base, count);
}

Value interpreter_resume(Vm *vm, Value *outermost) {
    frame_origin(outermost)[FRAME_LINK] |= LINK_LEAVES;
    return run(vm, vm->execution.base, link_pointer(vm->execution.position));
}

/* Natives allocate without bound, so a poll follows the call, with the results for roots. */
OUT_OF_LINE Value poll_and_deliver(Vm *vm, Value *callee, Step *step, Value result) {
    stand_at(vm, callee - step->callee_base, step);
    frame_poll_with_result(vm, callee, result);
    return deliver(vm, callee, step, result);
}

OUT_OF_LINE Value call_native(Vm *vm, Value *callee, Step *step, int64_t count) {
    Value result = frame_call_native(vm, callee, count);
    if (UNLIKELY(vm->requests))
        return poll_and_deliver(vm, callee, step, result);
    return deliver(vm, callee, step, result);
}

Value call_any(Vm *vm, Value *callee, int64_t count) {
    Step *step = link_pointer(callee[FRAME_LINK]);
    if (!value_is_function(callee[FRAME_FUNCTION])) {
        stand_at(vm, callee - step->callee_base, step);
        count = call_resolve(vm, callee, count);
    }
    if (value_is(callee[FRAME_FUNCTION], KIND_CLOSURE))
        return enter(vm, callee, count);
    if (UNLIKELY(vm->hook_events))
        return poll_and_deliver(vm, callee, step, hook_call_native(vm, callee, count));
    return call_native(vm, callee, step, count);
}

/* Under a hook, calls run in their slow variants. */
ALWAYS_INLINE bool may_be_hooked(Recording recording) {
    return recording == RECORD_BRANCHES_SLOWLY || recording == RECORD_ALL_SLOWLY;
}

OUT_OF_LINE Value watch_and_call_native(Vm *vm, Value *callee, Step *step, int64_t count) {
    if (!try_record(vm, step, RECORD_WATCHING, sight_numeric_call(callee, count, step->detail)))
        return record_and_redo(vm, callee - step->callee_base, step);
    return call_native(vm, callee, step, count);
}

OUT_OF_LINE Value count_and_call_native(Vm *vm, Value *callee, Step *step, int64_t count,
                                        Recording recording) {
    if (!try_record(vm, step, recording, sight_numeric_call(callee, count, false)))
        return record_and_redo(vm, callee - step->callee_base, step);
    return call_native(vm, callee, step, count);
}

/* Unless the count varies, the low half of a key tells the target, as it does in a cue. */
ALWAYS_INLINE bool try_record_target(Vm *vm, const Step *step, Recording recording, uint64_t target,
                                     int64_t count, bool is_open) {
    return is_open
               ? try_record(vm, step, recording, sight_target(target, count, true))
               : try_record_part(vm, step, recording, sight_target(target, count, false), (Cue)~0);
}

ALWAYS_INLINE Value record_and_call_native(Vm *vm, Value *callee, Step *step, Recording recording,
                                           int64_t count, bool is_open) {
    const Native *native = value_as_native(callee[FRAME_FUNCTION]);
    uint64_t target = TARGET_NATIVE + native->builtin;
    if (recording == RECORD_SETTLED &&
        try_record_target(vm, step, recording, target, count, is_open))
        return call_native(vm, callee, step, count);
    if (records_observations(recording) && takes_numbers(native))
        return only_watches(recording) ? watch_and_call_native(vm, callee, step, count)
                                       : count_and_call_native(vm, callee, step, count, recording);
    if (!try_record_target(vm, step, recording, target, count, is_open))
        return record_and_redo(vm, callee - step->callee_base, step);
    return call_native(vm, callee, step, count);
}

ALWAYS_INLINE Value make_call(Vm *vm, Value *base, Step *step, Recording recording, bool is_open) {
    int64_t count = step->b + (is_open ? vm->result_count : 0);
    Value *callee = base + step->callee_base;
    Value function = callee[FRAME_FUNCTION];
    callee[FRAME_LINK] = link_make(LINK_INTERPRETED, (uintptr_t)step);
    if (LIKELY(value_is(function, KIND_CLOSURE))) {
        if (!try_record_target(vm, step, recording, frame_routine(callee)->target, count, is_open))
            return record_and_redo(vm, callee - step->callee_base, step);
        return enter(vm, callee, count);
    }
    if (!may_be_hooked(recording) && LIKELY(value_is(function, KIND_NATIVE)))
        return record_and_call_native(vm, callee, step, recording, count, is_open);
    return records_observations(recording) ? record_and_redo(vm, callee - step->callee_base, step)
                                           : call_any(vm, callee, count);
}

/* `b` is the number of arguments, and `c` that of the results. */
HANDLER(call) {
    return make_call(vm, base, step, recording, false);
}

HANDLER(call_open) {
    return make_call(vm, base, step, recording, true);
}

/* As in lua5.4, a native is called from the caller's frame, so that its errors can name it. */
HANDLER(tail_call) {
    Value *callee = base + step->callee_base;
    int64_t count = step->b + (step->detail ? vm->result_count : 0);
    if (UNLIKELY(!value_is_function(callee[FRAME_FUNCTION]))) {
        if (records_observations(recording))
            return record_and_redo(vm, base, step);
        stand_at(vm, base, step);
        count = call_resolve(vm, callee, count);
    }
    if (value_is(callee[FRAME_FUNCTION], KIND_CLOSURE)) {
        if (!try_record_target(vm, step, recording, frame_routine(callee)->target, count,
                               step->detail))
            return record_and_redo(vm, base, step);
        return enter(vm, frame_replace(base, callee, count), count);
    }
    callee[FRAME_LINK] = link_make(LINK_INTERPRETED, (uintptr_t)step);
    if (!may_be_hooked(recording))
        return record_and_call_native(vm, callee, step, recording, count, step->detail);
    return records_observations(recording) ? record_and_redo(vm, base, step)
                                           : call_any(vm, callee, count);
}

OUT_OF_LINE Value return_values(Vm *vm, Value *base, const Value *values, int64_t count) {
    Value *origin = frame_origin(base);
    Link link = origin[FRAME_LINK];
    return finish(vm, origin, link, frame_return(vm, base, values, count));
}

HANDLER(return_one) {
    Link link = base[FRAME_LINK];
    if (UNLIKELY(link_kind(link) == LINK_VARARG))
        return return_values(vm, base, base + step->b, 1);
    return finish(vm, base, link, base[step->b]);
}

HANDLER(return_none) {
    Link link = base[FRAME_LINK];
    Step *caller = link_pointer(link);
    if (LIKELY(returns_to_step(link) && caller->wanted == WANTED_ONE_AT_MOST))
        return store_result(vm, base - caller->callee_base, caller, VALUE_NIL);
    return return_values(vm, base, base + step->b, 0);
}

/* `c` values from slot `b`, and the open ones if `detail` says so. */
HANDLER(return_many) {
    return return_values(vm, base, base + step->b, step->c + (step->detail ? vm->result_count : 0));
}

/* `c` values to slot `a`; `b` is the number of parameters. */
HANDLER(vararg) {
    if (step->wanted == WANTED_ALL) {
        stand_at(vm, base, step);
        frame_push_varargs(vm, base, step->b, base + step->a);
    } else {
        frame_copy_varargs(base, step->b, base + step->a, step->c);
    }
    return run_next(vm, base, step);
}
