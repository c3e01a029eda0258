/* Handlers for computed keys, lengths and constructors. */
#include "vm/gc/collector.h"
#include "vm/interpreter/record.h"
#include "vm/object/class.h"
#include "vm/runtime/access.h"
#include "vm/runtime/constructor.h"
#include "vm/runtime/operators.h"

#define TABLE_AND_INTEGER observe_types(KINDS(KIND_TABLE), KINDS(KIND_SMALL_INTEGER))

/* The array item that `object[key]` means, or NULL. Any key but a small integer is out of range. */
ALWAYS_INLINE Value *array_item(Value object, Value key) {
    if (UNLIKELY(!value_is(object, KIND_TABLE)))
        return NULL;
    Array *array = value_as_table(object)->array;
    uint64_t index = (uint64_t)value_as_small(key) - 1;
    if (UNLIKELY(index >= array->capacity))
        return NULL;
    Value *item = &array->items[index];
    if (!item)
        __builtin_unreachable();
    return item;
}

/* What tier 1 records for an access that is not INDEX_IN_ARRAY. */
static Observation observe_access(const Vm *vm, Value object, Value key, Metamethod metamethod) {
    Observation seen = observe_values(object, key);
    if (!value_is(object, KIND_TABLE))
        return seen | INDEX_METAMETHOD;
    Table *table = value_as_table(object);
    seen |= array_item(object, key) ? INDEX_HOLE : INDEX_OUTSIDE_ARRAY;
    if (!table->metatable)
        return seen;
    if (table_may_have_metamethod(vm, table, metamethod) &&
        table_get(vm, table, key) == VALUE_NIL &&
        metatable_get(vm, table->metatable, metamethod) != VALUE_NIL)
        seen |= INDEX_METAMETHOD;
    return seen | INDEX_HAS_METATABLE;
}

OUT_OF_LINE Value get_in_general(Vm *vm, Value *base, Step *step, Value key, Recording recording) {
    Value object = base[step->b];
    if (records_observations(recording))
        record_observation(vm, base, step, observe_access(vm, object, key, META_INDEX));
    stand_at(vm, base, step);
    return store_result(vm, base, step, access_get(vm, object, key));
}

ALWAYS_INLINE Value get_element(Vm *vm, Value *base, Step *step, Recording recording, Value key) {
    const Value *item = array_item(base[step->b], key);
    if (UNLIKELY(!item || *item == VALUE_NIL))
        return get_in_general(vm, base, step, key, recording);
    if (!try_record(vm, step, recording, TABLE_AND_INTEGER | INDEX_IN_ARRAY))
        return record_and_redo(vm, base, step, TABLE_AND_INTEGER | INDEX_IN_ARRAY);
    return store_result(vm, base, step, *item);
}

HANDLER(get_index) {
    return get_element(vm, base, step, recording, base[step->c]);
}

HANDLER(get_index_constant) {
    return get_element(vm, base, step, recording, step->constant);
}

OUT_OF_LINE Value set_in_general(Vm *vm, Value *base, Step *step, Value key, Recording recording) {
    Value object = base[step->b];
    if (records_observations(recording))
        record_observation(vm, base, step, observe_access(vm, object, key, META_NEWINDEX));
    stand_at(vm, base, step);
    access_set(vm, object, key, base[step->a]);
    return run_next(vm, base, step);
}

OUT_OF_LINE Value finish_store(Vm *vm, Value *base, Step *step) {
    gc_barrier(vm, value_as_object(base[step->b]), base[step->a]);
    return run_next(vm, base, step);
}

ALWAYS_INLINE Value set_element(Vm *vm, Value *base, Step *step, Recording recording, Value key) {
    Value value = base[step->a];
    Value *item = array_item(base[step->b], key);
    if (UNLIKELY(!item || value == VALUE_NIL))
        return set_in_general(vm, base, step, key, recording);
    Table *table = value_as_table(base[step->b]);
    if (*item == VALUE_NIL) {
        Array *array = table->array;
        uint64_t index = (uint64_t)value_as_small(key);
        if (records_observations(recording) || index != array->length + 1 ||
            index == array->capacity || item[1] != VALUE_NIL ||
            table_may_have_metamethod(vm, table, META_NEWINDEX))
            return set_in_general(vm, base, step, key, recording);
        array->length++;
    } else if (!try_record(vm, step, recording, TABLE_AND_INTEGER | INDEX_IN_ARRAY)) {
        return record_and_redo(vm, base, step, TABLE_AND_INTEGER | INDEX_IN_ARRAY);
    }
    *item = value;
    if (UNLIKELY(table->header.barrier) && value_is_object(value))
        return finish_store(vm, base, step);
    return run_next(vm, base, step);
}

HANDLER(set_index) {
    return set_element(vm, base, step, recording, base[step->c]);
}

HANDLER(set_index_constant) {
    return set_element(vm, base, step, recording, step->constant);
}

ALWAYS_INLINE Observation observe_length(const Vm *vm, Value value) {
    Observation seen = observe_types(KINDS(value_kind(value)), 0);
    if (!value_is(value, KIND_TABLE) || !value_as_table(value)->metatable)
        return seen;
    return seen | INDEX_HAS_METATABLE |
           (table_may_have_metamethod(vm, value_as_table(value), META_LEN) ? INDEX_METAMETHOD : 0);
}

OUT_OF_LINE Value length_in_general(Vm *vm, Value *base, Step *step) {
    stand_at(vm, base, step);
    return store_result(vm, base, step, operator_length(vm, base[step->b]));
}

HANDLER(length) {
    Value value = base[step->b];
    if (!try_record(vm, step, recording, observe_length(vm, value)))
        return record_and_redo(vm, base, step, observe_length(vm, value));
    if (value_is(value, KIND_TABLE) &&
        !table_may_have_metamethod(vm, value_as_table(value), META_LEN))
        return store_result(vm, base, step, value_from_small(table_length(value_as_table(value))));
    if (value_is(value, KIND_STRING))
        return store_result(vm, base, step, value_from_small(value_as_string(value)->length));
    return length_in_general(vm, base, step);
}

/* A constructor of `c` fields from slot `b`, and nothing else. */
HANDLER(new_record) {
    Table *table = constructor_allocate(vm, vm->shapes[step->cache.shape]);
    for (unsigned i = 0; i < step->c; i++)
        table->slots[i] = base[step->b + i];
    return store_result(vm, base, step, value_from_object(table));
}

HANDLER(new_table) {
    const Constructor *constructor = value_as_pointer(step->constant);
    return store_result(vm, base, step, constructor_run(vm, constructor, base + step->b));
}

HANDLER(init_index) {
    stand_at(vm, base, step);
    table_set(vm, value_as_table(base[step->b]), base[step->c], base[step->a]);
    return run_next(vm, base, step);
}

/* `c` values from slot `b`, and the open ones if `detail` says so. */
HANDLER(init_list) {
    size_t count = step->c + (step->detail ? (size_t)vm->result_count : 0);
    stand_at(vm, base, step);
    table_set_list(vm, value_as_table(base[step->b - 1]), step->index, base + step->b, count);
    return run_next(vm, base, step);
}
