/* The kinds of step, and how their handlers are written.
 *
 * Each handler is a function that ends by calling the next step's handler, which the C compiler
 * turns into a jump: threaded dispatch, with the interpreter's state in three registers. For that
 * to work, no handler may let the address of a local escape. Whatever is rare goes into a function
 * of its own, reached the same way, so that the common path saves no register.
 *
 * A handler is written once, with a `recording` parameter, and compiled once for each value of it.
 */
#ifndef TVM_VM_INTERPRETER_STEPS_H
#define TVM_VM_INTERPRETER_STEPS_H

#include "vm/interpreter/interpreter.h"
#include "vm/object/fields.h"

/* An operator comes in three forms: two slots, slot and constant, constant and slot. */
#define OPERATOR_FORMS(X, name) X(name) X(name##_constant) X(constant_##name)

// clang-format off
#define STEPS(X)                                                                                   \
    X(move) X(load) X(make_cell) X(get_cell) X(set_cell) X(get_upvalue) X(set_upvalue) X(closure)  \
    X(get_global) X(set_global) X(get_field) X(set_field) X(get_method)                            \
    X(get_index) X(get_index_constant) X(set_index) X(set_index_constant)                          \
    X(new_record) X(new_table) X(init_index) X(init_list) X(length)                                \
    OPERATOR_FORMS(X, add) OPERATOR_FORMS(X, sub) OPERATOR_FORMS(X, mul) OPERATOR_FORMS(X, div)    \
    OPERATOR_FORMS(X, idiv) OPERATOR_FORMS(X, mod) OPERATOR_FORMS(X, pow) OPERATOR_FORMS(X, band)  \
    OPERATOR_FORMS(X, bor) OPERATOR_FORMS(X, bxor) OPERATOR_FORMS(X, shl) OPERATOR_FORMS(X, shr)   \
    X(negate) X(bnot) X(logical_not) X(concat) X(compare)                                          \
    X(if_equal) X(if_equal_constant) X(if_less) X(if_less_constant)                                \
    X(if_less_equal) X(if_less_equal_constant) X(if_greater) X(if_greater_constant)                \
    X(if_greater_equal) X(if_greater_equal_constant)                                               \
    X(if_true) X(if_false) X(jump) X(loop) X(for_prepare) X(for_enter) X(for_loop)                 \
    X(iterate_prepare) X(iterate_call) X(iterate_test) X(mark_close) X(close)                      \
    X(vararg) X(call) X(call_open) X(tail_call) X(return_one) X(return_none) X(return_many) \
    X(count)
// clang-format on

typedef enum StepKind {
#define X(name) STEP_##name,
    STEPS(X)
#undef X
        STEP_KIND_COUNT
} StepKind;

typedef enum Recording {
    RECORD_NOTHING,  /* tier 0 */
    RECORD_EXACT,    /* tier 1, dynamic */
    RECORD_SHARED,   /* the same, once there are threads */
    RECORD_WATCHING, /* tier 1, random: see record.h */
    RECORD_SETTLED,  /* the same, once its fast path is familiar */
    RECORD_SAMPLE,   /* its twin */
    /* These two leave it to record.c, which also keeps the counts for the log. */
    RECORD_BRANCHES_SLOWLY,
    RECORD_ALL_SLOWLY,
    RECORD_HOOKED, /* step_hooked, whatever the kind */
    RECORDING_COUNT
} Recording;

typedef Value Handler(Vm *vm, Value *base, Step *step);

#define INTERNAL __attribute__((visibility("hidden")))

#define X(name)                                                                                    \
    INTERNAL Handler name##_nothing, name##_exact, name##_shared, name##_watching, name##_settled, \
        name##_sample, name##_branches, name##_all;
STEPS(X)
#undef X

INTERNAL Handler step_hooked;

INTERNAL extern Handler *const step_handlers[STEP_KIND_COUNT * RECORDING_COUNT];

#define HANDLER_VARIANT(name, variant, recording)                                                  \
    Value name##_##variant(Vm *vm, Value *base, Step *step) {                                      \
        return handle_##name(vm, base, step, recording);                                           \
    }

#define HANDLER_SIGNATURE(name)                                                                    \
    ALWAYS_INLINE Value handle_##name(Vm *vm, Value *base, Step *step,                             \
                                      __attribute__((unused)) Recording recording)

/* Starts the definition of a handler. */
#define HANDLER(name)                                                                              \
    HANDLER_SIGNATURE(name);                                                                       \
    HANDLER_VARIANT(name, nothing, RECORD_NOTHING)                                                 \
    HANDLER_VARIANT(name, exact, RECORD_EXACT)                                                     \
    HANDLER_VARIANT(name, shared, RECORD_SHARED)                                                   \
    HANDLER_VARIANT(name, watching, RECORD_WATCHING)                                               \
    HANDLER_VARIANT(name, settled, RECORD_SETTLED)                                                 \
    HANDLER_VARIANT(name, sample, RECORD_SAMPLE)                                                   \
    HANDLER_VARIANT(name, branches, RECORD_BRANCHES_SLOWLY)                                        \
    HANDLER_VARIANT(name, all, RECORD_ALL_SLOWLY)                                                  \
    HANDLER_SIGNATURE(name)

#define OUT_OF_LINE static __attribute__((noinline))

ALWAYS_INLINE uint16_t step_handler(StepKind kind, Recording recording) {
    return (uint16_t)(recording * STEP_KIND_COUNT + kind);
}

ALWAYS_INLINE StepKind step_kind(const Step *step) {
    return (StepKind)(step->handler % STEP_KIND_COUNT);
}

ALWAYS_INLINE Recording step_recording(const Step *step) {
    return (Recording)(step->handler / STEP_KIND_COUNT);
}

ALWAYS_INLINE void step_set_recording(Step *step, Recording recording) {
    step->handler = step_handler(step_kind(step), recording);
}

ALWAYS_INLINE bool step_jumps(StepKind kind) {
    return (kind >= STEP_if_equal && kind <= STEP_loop) || kind == STEP_for_enter ||
           kind == STEP_for_loop || kind == STEP_iterate_test;
}

ALWAYS_INLINE Value run(Vm *vm, Value *base, Step *step) {
    return step_handlers[step->handler](vm, base, step);
}

ALWAYS_INLINE Value run_next(Vm *vm, Value *base, Step *step) {
    return run(vm, base, step + 1);
}

/* Ends a step that yields a value. */
ALWAYS_INLINE Value store_result(Vm *vm, Value *base, Step *step, Value result) {
    base[step->a] = result;
    return run_next(vm, base, step);
}

ALWAYS_INLINE Value step_environment(const Value *base, const Step *step) {
    return value_as_closure(base[FRAME_FUNCTION])->upvalues[step->b]->value;
}

ALWAYS_INLINE Step *step_target(Step *step) {
    return (Step *)((char *)step + step->jump);
}

/* Comes before anything that can raise an error, call a function or collect. */
ALWAYS_INLINE void stand_at(Vm *vm, Value *base, const Step *step) {
    vm->execution.base = base;
    vm->execution.position = link_make(LINK_INTERPRETED, (uintptr_t)step);
}

/* What the routine's steps record, hooks apart. */
INTERNAL Recording routine_recording(const Vm *vm, const Routine *routine, const Step *step);

/* Tells the hook of a call, once the parameters are in the frame. */
INTERNAL void report_entry(Vm *vm, Value *base);

/* Calls whatever is in the frame at `callee`, whose link is set. */
INTERNAL Value call_any(Vm *vm, Value *callee, int64_t count);

/* Takes the back edge of `step` after a poll or a countdown. */
INTERNAL Value take_back_edge_slowly(Vm *vm, Value *base, Step *step);

ALWAYS_INLINE Value take_back_edge(Vm *vm, Value *base, Step *step) {
    if (UNLIKELY(--step->loop->countdown <= 0 || vm->requests))
        return take_back_edge_slowly(vm, base, step);
    return run(vm, base, step_target(step));
}

#endif
