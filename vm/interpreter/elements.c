/* Handlers for computed keys, lengths and constructors. */
#include "vm/gc/collector.h"
#include "vm/interpreter/record.h"
#include "vm/object/class.h"
#include "vm/runtime/access.h"
#include "vm/runtime/constructor.h"
#include "vm/runtime/operators.h"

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

ALWAYS_INLINE Sighting sight_hole(const Table *table) {
    Sighting seen = with_facts(sight_kinds(KIND_TABLE, KIND_SMALL_INTEGER), INDEX_HOLE);
    return table->metatable ? with_facts(seen, INDEX_HAS_METATABLE) : seen;
}

/* Of a key that is outside the array. */
ALWAYS_INLINE Sighting sight_other_key(const Table *table, Value key, bool can_probe) {
    const KindSet by_content = KINDS(KIND_NIL) | KINDS(KIND_FLOAT) | KINDS(KIND_BIG_INTEGER);
    Kind kind = value_kind(key);
    can_probe &=
        kind == KIND_STRING ? string_is_short(value_as_string(key)) : !(by_content & KINDS(kind));
    Observation probe = table_is_dictionary(table) ? INDEX_ENTRY : INDEX_FIELD;
    return with_facts(sight_kinds(KIND_TABLE, kind), INDEX_OUTSIDE_ARRAY | (can_probe ? probe : 0));
}

static bool is_plain_overwrite(const Vm *vm, Table *table, Value key) {
    return !(table->header.flags & TABLE_IS_RELIED_ON) && table_get(vm, table, key) != VALUE_NIL;
}

/* An access that is not INDEX_IN_ARRAY. */
ALWAYS_INLINE Sighting sight_access(const Vm *vm, Value object, Value key, Metamethod metamethod) {
    if (!value_is(object, KIND_TABLE))
        return with_facts(sight_values(object, key), INDEX_METAMETHOD);
    Table *table = value_as_table(object);
    Sighting seen =
        array_item(object, key)
            ? sight_hole(table)
            : sight_other_key(table, key,
                              metamethod == META_INDEX || is_plain_overwrite(vm, table, key));
    if (!table->metatable)
        return seen;
    if (table_may_have_metamethod(vm, table, metamethod) &&
        table_get(vm, table, key) == VALUE_NIL &&
        metatable_get(vm, table->metatable, metamethod) != VALUE_NIL)
        seen = with_facts(seen, INDEX_METAMETHOD);
    return with_facts(seen, INDEX_HAS_METATABLE);
}

static void record_access(Vm *vm, const Value *base, Step *step, Value key, Recording recording,
                          Metamethod metamethod) {
    if (!records_observations(recording))
        return;
    Sighting seen = sight_access(vm, base[step->b], key, metamethod);
    if (!try_record(vm, step, recording, seen))
        record_observation(vm, base, step, seen);
}

/* The commonest such accesses are to a table without a metatable. `item` is array_item's. */
ALWAYS_INLINE bool try_record_plain(Vm *vm, const Step *step, Recording recording, Value key,
                                    Value object, const Value *item, bool is_store) {
    if (!records_observations(recording))
        return true;
    if (!value_is(object, KIND_TABLE) || value_as_table(object)->metatable)
        return false;
    if (item)
        return try_record(vm, step, recording, sight_hole(value_as_table(object)));
    return !is_store &&
           try_record(vm, step, recording, sight_other_key(value_as_table(object), key, true));
}

OUT_OF_LINE Value get_in_general(Vm *vm, Value *base, Step *step, Value key) {
    stand_at(vm, base, step);
    return store_result(vm, base, step, access_get(vm, base[step->b], key));
}

OUT_OF_LINE Value record_and_get(Vm *vm, Value *base, Step *step, Value key, Recording recording) {
    record_access(vm, base, step, key, recording, META_INDEX);
    return get_in_general(vm, base, step, key);
}

ALWAYS_INLINE Value get_element(Vm *vm, Value *base, Step *step, Recording recording, Value key) {
    const Value *item = array_item(base[step->b], key);
    if (recording == RECORD_SETTLED && UNLIKELY(!item || *item == VALUE_NIL))
        return record_and_redo(vm, base, step);
    if (UNLIKELY(!item || *item == VALUE_NIL))
        return try_record_plain(vm, step, recording, key, base[step->b], item, false)
                   ? get_in_general(vm, base, step, key)
                   : record_and_get(vm, base, step, key, recording);
    if (!try_record_usual(vm, step, recording, ARRAY_ITEM))
        return record_and_redo(vm, base, step);
    return store_result(vm, base, step, *item);
}

HANDLER(get_index) {
    return get_element(vm, base, step, recording, base[step->c]);
}

HANDLER(get_index_constant) {
    return get_element(vm, base, step, recording, step->constant);
}

OUT_OF_LINE Value set_in_general(Vm *vm, Value *base, Step *step, Value key) {
    stand_at(vm, base, step);
    access_set(vm, base[step->b], key, base[step->a]);
    return run_next(vm, base, step);
}

OUT_OF_LINE Value record_and_set(Vm *vm, Value *base, Step *step, Value key, Recording recording) {
    record_access(vm, base, step, key, recording, META_NEWINDEX);
    return set_in_general(vm, base, step, key);
}

OUT_OF_LINE Value finish_store(Vm *vm, Value *base, Step *step) {
    gc_barrier(vm, value_as_object(base[step->b]), base[step->a]);
    return run_next(vm, base, step);
}

ALWAYS_INLINE Value store_item(Vm *vm, Value *base, Step *step, const Table *table, Value *item,
                               Value value) {
    *item = value;
    if (UNLIKELY(table->header.barrier) && value_is_object(value))
        return finish_store(vm, base, step);
    return run_next(vm, base, step);
}

/* Only appending is quick. */
ALWAYS_INLINE Value fill_hole(Vm *vm, Value *base, Step *step, Value key, Table *table, Value *item,
                              Recording recording) {
    if (table_may_have_metamethod(vm, table, META_NEWINDEX) ||
        !try_record(vm, step, recording, sight_hole(table)))
        return record_and_set(vm, base, step, key, recording);
    Array *array = table->array;
    uint64_t index = (uint64_t)value_as_small(key);
    if (index != array->length + 1 || index == array->capacity || item[1] != VALUE_NIL)
        return set_in_general(vm, base, step, key);
    array->length++;
    return store_item(vm, base, step, table, item, base[step->a]);
}

OUT_OF_LINE Value fill_hole_of_object(Vm *vm, Value *base, Step *step, Value key, Value *item,
                                      Recording recording) {
    return fill_hole(vm, base, step, key, value_as_table(base[step->b]), item, recording);
}

ALWAYS_INLINE Value set_element(Vm *vm, Value *base, Step *step, Recording recording, Value key) {
    Value value = base[step->a];
    Value *item = array_item(base[step->b], key);
    if (recording == RECORD_SETTLED && UNLIKELY(!item || value == VALUE_NIL || *item == VALUE_NIL))
        return record_and_redo(vm, base, step);
    if (UNLIKELY(!item || value == VALUE_NIL))
        return try_record_plain(vm, step, recording, key, base[step->b], item, true)
                   ? set_in_general(vm, base, step, key)
                   : record_and_set(vm, base, step, key, recording);
    Table *table = value_as_table(base[step->b]);
    if (*item == VALUE_NIL) {
        if (records_observations(recording) && table->metatable)
            return fill_hole_of_object(vm, base, step, key, item, recording);
        return fill_hole(vm, base, step, key, table, item, recording);
    }
    if (!try_record_usual(vm, step, recording, ARRAY_ITEM))
        return record_and_redo(vm, base, step);
    return store_item(vm, base, step, table, item, value);
}

HANDLER(set_index) {
    return set_element(vm, base, step, recording, base[step->c]);
}

HANDLER(set_index_constant) {
    return set_element(vm, base, step, recording, step->constant);
}

OUT_OF_LINE Value length_in_general(Vm *vm, Value *base, Step *step) {
    stand_at(vm, base, step);
    return store_result(vm, base, step, operator_length(vm, base[step->b]));
}

HANDLER(length) {
    Value value = base[step->b];
    if (!try_record(vm, step, recording, sight_length(vm, value)))
        return record_and_redo(vm, base, step);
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
