/* Handlers for locals, cells, upvalues and closures. */
#include "vm/interpreter/steps.h"

HANDLER(move) {
    return store_result(vm, base, step, base[step->b]);
}

HANDLER(load) {
    return store_result(vm, base, step, step->constant);
}

HANDLER(make_cell) {
    return store_result(vm, base, step, value_from_object(cell_new(vm, base[step->b])));
}

ALWAYS_INLINE Cell *upvalue(const Value *base, unsigned index) {
    return value_as_closure(base[FRAME_FUNCTION])->upvalues[index];
}

HANDLER(get_cell) {
    return store_result(vm, base, step, value_as_cell(base[step->b])->value);
}

HANDLER(get_upvalue) {
    return store_result(vm, base, step, upvalue(base, step->b)->value);
}

OUT_OF_LINE Value finish_cell_store(Vm *vm, Value *base, Step *step, Cell *cell) {
    stand_at(vm, base, step);
    cell_changed(vm, cell);
    return run_next(vm, base, step);
}

ALWAYS_INLINE Value store_in_cell(Vm *vm, Value *base, Step *step, Cell *cell) {
    cell->value = base[step->a];
    if (UNLIKELY(cell->header.barrier))
        return finish_cell_store(vm, base, step, cell);
    return run_next(vm, base, step);
}

HANDLER(set_cell) {
    return store_in_cell(vm, base, step, value_as_cell(base[step->b]));
}

HANDLER(set_upvalue) {
    return store_in_cell(vm, base, step, upvalue(base, step->b));
}

HANDLER(closure) {
    Routine *child = routine_child(vm, frame_routine(base), step->index);
    if (UNLIKELY(child->header.flags & ROUTINE_SOLE_ASSUMED))
        stand_at(vm, base, step);
    Closure *closure = closure_new(vm, child);
    const UpvalueInfo *upvalues = child->prototype->upvalues;
    for (unsigned i = 0; i < child->upvalue_count; i++) {
        unsigned index = upvalues[i].index;
        closure->upvalues[i] =
            upvalues[i].from_slot ? value_as_cell(base[index]) : upvalue(base, index);
    }
    return store_result(vm, base, step, value_from_object(closure));
}
