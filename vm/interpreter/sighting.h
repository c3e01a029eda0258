/* What a handler has before it, in the two forms that tier 1 needs. Each form is pure arithmetic,
 * so a variant of a handler pays only for the one that it uses. */
#ifndef TVM_VM_INTERPRETER_SIGHTING_H
#define TVM_VM_INTERPRETER_SIGHTING_H

#include "vm/interpreter/steps.h"
#include "vm/runtime/access.h"

typedef struct Sighting {
    Observation key;
    Cue cue; /* at one step, equal cues mean equal keys */
} Sighting;

enum { CUE_KIND_BITS = 4, CUE_HIGH_HALF = 16, CUE_HIGH_BYTE = 24 };

INTERNAL Sighting sight_step(const Vm *vm, const Value *base, const Step *step);

ALWAYS_INLINE Sighting sight_kinds(Kind left, Kind right) {
    return (Sighting){observe_types(KINDS(left), KINDS(right)), left | right << CUE_KIND_BITS};
}

ALWAYS_INLINE Sighting sight_kind_sets(KindSet left, KindSet right) {
    return (Sighting){observe_types(left, right), (Cue)observe_types(left, right)};
}

ALWAYS_INLINE Sighting sight_values(Value left, Value right) {
    if (value_is_object(left) && value_is_object(right))
        return sight_kinds(value_as_object(left)->kind, value_as_object(right)->kind);
    return sight_kinds(value_kind(left), value_kind(right));
}

ALWAYS_INLINE Sighting sight_with_constant(Value left, Value constant) {
    return (Sighting){sight_kinds(value_kind(left), value_kind(constant)).key, value_kind(left)};
}

ALWAYS_INLINE Sighting sight_concatenation(const Value *values, unsigned count) {
    KindSet kinds = 0;
    for (unsigned i = 0; i < count; i++)
        kinds |= KINDS(value_kind(values[i]));
    return sight_kind_sets(kinds, kinds);
}

/* Adds INDEX_ bits to a pair of kinds. */
ALWAYS_INLINE Sighting with_facts(Sighting sighting, Observation facts) {
    return (Sighting){sighting.key | facts,
                      sighting.cue | (Cue)(facts >> (32 - 2 * CUE_KIND_BITS))};
}

#define TWO_INTEGERS sight_kinds(KIND_SMALL_INTEGER, KIND_SMALL_INTEGER)
#define TWO_FLOATS sight_kinds(KIND_FLOAT, KIND_FLOAT)
#define ARRAY_ITEM with_facts(sight_kinds(KIND_TABLE, KIND_SMALL_INTEGER), INDEX_IN_ARRAY)

ALWAYS_INLINE Sighting sight_length(const Vm *vm, Value value) {
    Sighting seen = {observe_types(KINDS(value_kind(value)), 0), value_kind(value)};
    if (!value_is(value, KIND_TABLE) || !value_as_table(value)->metatable)
        return seen;
    bool has_metamethod = table_may_have_metamethod(vm, value_as_table(value), META_LEN);
    return with_facts(seen, INDEX_HAS_METATABLE | (has_metamethod ? INDEX_METAMETHOD : 0));
}

/* Only a table has a shape, so the cue of any other value has its kind in the place of a class. */
ALWAYS_INLINE Sighting sight_shapeless(Kind kind) {
    return (Sighting){observe_receiver(kind + 1, 0), (kind + 1) << CUE_HIGH_HALF};
}

ALWAYS_INLINE Sighting sight_table(const Vm *vm, const Object *table) {
    return (Sighting){
        observe_receiver(vm->shape_names[table->shape], vm->class_names[table->class_id]),
        object_layout(table)};
}

ALWAYS_INLINE Sighting sight_object(const Vm *vm, Value value) {
    return value_is(value, KIND_TABLE) ? sight_table(vm, value_as_object(value))
                                       : sight_shapeless(value_kind(value));
}

/* A target is a hash, so its low half tells it from a site's other targets. `is_open` if the step's
 * count of arguments varies. */
ALWAYS_INLINE Sighting sight_target(uint64_t target, int64_t count, bool is_open) {
    Observation key = observe_call(target, count);
    return (Sighting){key, (Cue)target ^ (is_open ? observed_arguments(key) << CUE_HIGH_BYTE : 0)};
}

ALWAYS_INLINE Sighting sight_callee(Value function, int64_t count, bool is_open) {
    if (value_is(function, KIND_CLOSURE))
        return sight_target(value_as_closure(function)->routine->target, count, is_open);
    if (value_is(function, KIND_NATIVE))
        return sight_target(TARGET_NATIVE + value_as_native(function)->builtin, count, is_open);
    return sight_target(TARGET_OTHER, count, is_open);
}

/* What compiled code does for a builtin of numbers depends on their kinds. */
ALWAYS_INLINE bool takes_numbers(const Native *native) {
    return native->builtin >= BUILTIN_MATH_ABS && native->builtin <= BUILTIN_MATH_EXP;
}

/* The cue differs from that of the target alone, even for two nils. */
ALWAYS_INLINE Sighting sight_numeric_call(const Value *callee, int64_t count, bool is_open) {
    const Native *native = value_as_native(callee[FRAME_FUNCTION]);
    Sighting seen = sight_target(TARGET_NATIVE + native->builtin, count, is_open);
    if (count == 0)
        return seen;
    Kind first = value_kind(callee[0]);
    Kind second = count > 1 ? value_kind(callee[1]) : first;
    return (Sighting){seen.key | observe_argument_kinds(KINDS(first), KINDS(second)),
                      seen.cue | (sight_kinds(first, second).cue + 1) << CUE_HIGH_HALF};
}

/* For a frame that is filled in. */
ALWAYS_INLINE Sighting sight_frame(const Value *callee, int64_t count, bool is_open) {
    Value function = callee[FRAME_FUNCTION];
    return value_is(function, KIND_NATIVE) && takes_numbers(value_as_native(function))
               ? sight_numeric_call(callee, count, is_open)
               : sight_callee(function, count, is_open);
}

#endif
