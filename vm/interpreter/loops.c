/* Handlers for loops, and for the to-be-closed variables that generic loops have. In each, `b` is
 * the first of the loop's hidden slots. */
#include "vm/runtime/loops.h"
#include "vm/interpreter/decimation.h"
#include "vm/interpreter/record.h"
#include "vm/runtime/error.h"
#include "vm/runtime/operators.h"

OUT_OF_LINE Value take_back_edge_in_general(Vm *vm, Value *base, Step *step) {
    Loop *loop = step->loop;
    stand_at(vm, base, step);
    if (vm->requests)
        vm_poll(vm);
    Routine *routine = frame_routine(base);
    bool is_sample = loop->countdown <= 0 && !loop->code && decimation_renew(vm, routine, loop);
    const CompiledCode *code = loop->code;
    if (!code)
        return run(vm, base, is_sample ? step_twin(routine, step_target(step)) : step_target(step));
    loop->countdown = loop->pace.to_visit = 0;
    if (!compiled_code_may_run(vm) || !stack_try_extend(vm, base + code->frame_size))
        return run(vm, base, step_target(step));
    code->entry(vm, base, 0, code->links);
    return run(vm, vm->execution.base, link_pointer(vm->execution.position));
}

Value take_back_edge_slowly(Vm *vm, Value *base, Step *step) {
    Loop *loop = step->loop;
    if (loop->code || vm->requests || loop->countdown > 0 ||
        !decimation_try_renew(vm, &loop->countdown, &loop->pace))
        return take_back_edge_in_general(vm, base, step);
    return run(vm, base, step_twin(frame_routine(base), step_target(step)));
}

HANDLER(loop) {
    return take_back_edge(vm, base, step);
}

HANDLER(for_prepare) {
    Value *slots = base + step->b;
    bool is_small = value_is_small(slots[FOR_INDEX] & slots[FOR_LIMIT] & slots[FOR_STEP]);
    const KindSet integer = KINDS(KIND_SMALL_INTEGER);
    if (records_observations(recording) &&
        !(is_small && try_record(vm, step, recording, sight_kind_sets(integer, integer))))
        return record_and_redo(vm, base, step);
    if (UNLIKELY(!is_small || slots[FOR_STEP] == VALUE_SMALL_ZERO)) {
        stand_at(vm, base, step);
        operator_for_prepare(vm, slots);
    }
    return run_next(vm, base, step);
}

HANDLER(for_enter) {
    Value *slots = base + step->b;
    slots[FOR_VARIABLE] = slots[FOR_INDEX];
    return branch(vm, base, step, recording, 0,
                  !for_runs(slots[FOR_INDEX], slots[FOR_LIMIT], slots[FOR_STEP]));
}

ALWAYS_INLINE Value repeat_with(Vm *vm, Value *base, Step *step, Recording recording, Value index) {
    base[step->b + FOR_INDEX] = index;
    base[step->b + FOR_VARIABLE] = index;
    if (recording != RECORD_SETTLED && !try_record_branch(vm, step, recording, 0, true))
        return record_and_branch(vm, base, step, true);
    return take_back_edge(vm, base, step);
}

OUT_OF_LINE Value for_loop_in_general(Vm *vm, Value *base, Step *step) {
    const Value *slots = base + step->b;
    Recording recording = step_recording(step);
    Value index = for_advance(vm, slots[FOR_INDEX], slots[FOR_LIMIT], slots[FOR_STEP]);
    return index == VALUE_NIL ? branch(vm, base, step, recording, 0, false)
                              : repeat_with(vm, base, step, recording, index);
}

HANDLER(for_loop) {
    const Value *slots = base + step->b;
    if (UNLIKELY(!value_is_small(slots[FOR_INDEX] & slots[FOR_LIMIT] & slots[FOR_STEP])))
        return for_loop_in_general(vm, base, step);
    int64_t increment = value_as_small(slots[FOR_STEP]);
    int64_t index = value_as_small(slots[FOR_INDEX]) + increment;
    int64_t limit = value_as_small(slots[FOR_LIMIT]);
    if (LIKELY(increment > 0) ? index > limit : index < limit)
        return branch(vm, base, step, recording, 0, false);
    return repeat_with(vm, base, step, recording, value_from_small(index));
}

HANDLER(iterate_prepare) {
    Value *slots = base + step->b;
    slots[ITERATE_POSITION] =
        iterate_start(slots[ITERATE_FUNCTION], slots[ITERATE_STATE], slots[ITERATE_CONTROL]);
    return run_next(vm, base, step);
}

HANDLER(iterate_test) {
    Value *slots = base + step->b;
    slots[ITERATE_CONTROL] = slots[ITERATE_VARIABLES];
    return branch(vm, base, step, recording, 0, slots[ITERATE_VARIABLES] == VALUE_NIL);
}

OUT_OF_LINE Value iterate_by_position(Vm *vm, Value *base, Step *step) {
    Value *slots = base + step->b;
    slots[ITERATE_POSITION] = iterate_next(vm, value_as_table(slots[ITERATE_STATE]),
                                           slots[ITERATE_POSITION], slots + ITERATE_VARIABLES);
    for (unsigned i = 2; i < step->c; i++)
        slots[ITERATE_VARIABLES + i] = VALUE_NIL;
    return run_next(vm, base, step);
}

/* The position tells which builtin is stepped without a call. */
ALWAYS_INLINE Sighting sight_iterator(Value function, Value position) {
    if (position == ITERATE_BY_CALL)
        return sight_callee(function, 2, false);
    Builtin builtin = position == ITERATE_BY_INDEX ? BUILTIN_IPAIRS_STEP : BUILTIN_NEXT;
    return sight_target(TARGET_NATIVE + builtin, 2, false);
}

/* `c` is the number of variables. */
HANDLER(iterate_call) {
    Value *slots = base + step->b;
    Value position = slots[ITERATE_POSITION];
    if (!try_record(vm, step, recording, sight_iterator(slots[ITERATE_FUNCTION], position)))
        return record_and_redo(vm, base, step);

    if (position != ITERATE_BY_CALL) {
        Value last = position == ITERATE_BY_INDEX ? slots[ITERATE_CONTROL] : position;
        const Array *array = value_as_table(slots[ITERATE_STATE])->array;
        uint64_t index = (uint64_t)value_as_small(last);
        if (index < array->capacity && array->items[index] != VALUE_NIL && step->c <= 2) {
            slots[ITERATE_VARIABLES] = last + 1;
            slots[ITERATE_VARIABLES + 1] = array->items[index];
            slots[ITERATE_POSITION] += position != ITERATE_BY_INDEX;
            return handle_iterate_test(vm, base, step + 1, recording);
        }
        if (position != ITERATE_BY_INDEX)
            return iterate_by_position(vm, base, step);
    }
    Value *callee = base + step->callee_base;
    callee[FRAME_FUNCTION] = slots[ITERATE_FUNCTION];
    callee[FRAME_LINK] = link_make(LINK_INTERPRETED, (uintptr_t)step);
    callee[0] = slots[ITERATE_STATE];
    callee[1] = slots[ITERATE_CONTROL];
    return call_any(vm, callee, 2);
}

HANDLER(mark_close) {
    Value value = base[step->b];
    if (!try_record(vm, step, recording,
                    value == VALUE_NIL ? sight_kinds(KIND_NIL, KIND_NIL)
                                       : sight_values(value, value)))
        return record_and_redo(vm, base, step);
    if (value_is_truthy(value)) {
        stand_at(vm, base, step);
        close_register(vm, value);
    }
    return run_next(vm, base, step);
}

/* `detail` tells whether there are open values to keep. */
HANDLER(close) {
    if (value_is_truthy(base[step->b])) {
        stand_at(vm, base, step);
        close_innermost(vm, step->detail ? vm->result_count : 0);
    }
    return run_next(vm, base, step);
}
