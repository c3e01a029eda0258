/* What any step has before it, for the slow paths. Handlers work out only their common cases, so
 * that no register of theirs is spent on the rest. */
#include "vm/interpreter/sighting.h"

#include "vm/runtime/loops.h"

/* Operators list their forms as OPERATOR_FORMS does. */
static Sighting sight_operands(const Value *base, const Step *step, unsigned form) {
    return sight_values(form == 2 ? step->constant : base[step->b],
                        form == 1 ? step->constant : base[step->c]);
}

Sighting sight_step(const Vm *vm, const Value *base, const Step *step) {
    StepKind kind = step_kind(step);
    const Value *slots = base + step->b;
    switch (kind) {
    case STEP_get_global:
    case STEP_set_global: return sight_object(vm, step_environment(base, step));
    case STEP_get_field ... STEP_get_method: return sight_object(vm, *slots);
    /* The handlers record any other access themselves. */
    case STEP_get_index ... STEP_set_index_constant: return ARRAY_ITEM;
    case STEP_length: return sight_length(vm, *slots);
    case STEP_add ... STEP_constant_shr:
        return sight_operands(base, step, (kind - STEP_add) % (STEP_sub - STEP_add));
    case STEP_concat: return sight_concatenation(slots, step->c);
    case STEP_compare:
    case STEP_if_equal: return sight_operands(base, step, 0);
    case STEP_if_equal_constant: return sight_with_constant(*slots, step->constant);
    case STEP_if_less ... STEP_if_greater_equal_constant:
        return sight_operands(base, step, (kind - STEP_if_less) % 2);
    case STEP_for_prepare:
        return sight_kind_sets(KINDS(value_kind(slots[FOR_INDEX])) |
                                   KINDS(value_kind(slots[FOR_STEP])),
                               KINDS(value_kind(slots[FOR_LIMIT])));
    case STEP_iterate_call: return sight_callee(slots[ITERATE_FUNCTION], 2, false);
    case STEP_call ... STEP_tail_call:
        return sight_frame(base + step->callee_base,
                           step->b + (step->detail ? vm->result_count : 0), step->detail);
    default: return sight_values(*slots, *slots);
    }
}
