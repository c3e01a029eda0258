/* Handlers for constant keys, with their inline caches.
 *
 * A step remembers one shape and where it keeps the field, and in `c` the entry at which a
 * dictionary last had it. Both are checked against the table on every use, so they never need to be
 * flushed. Behind them is the lookup cache that all sites share. */
#include "vm/gc/collector.h"
#include "vm/interpreter/record.h"
#include "vm/object/class.h"
#include "vm/object/dictionary.h"
#include "vm/runtime/access.h"

ALWAYS_INLINE bool has_first_cue(const Step *step, Value value) {
    return LIKELY(value_is_object(value) && object_layout(value_as_object(value)) == step->cues[0]);
}

/* No cue is the layout of an object without a shape, but a free way has the key of one. */
ALWAYS_INLINE bool try_record_object(Vm *vm, const Step *step, Recording recording, Value value) {
    if (!records_observations(recording))
        return true;
    if (recording == RECORD_SETTLED)
        return has_first_cue(step, value);
    const Object *object = value_as_object(value);
    if (UNLIKELY(!value_is_object(value)))
        return false;
    if (LIKELY(only_watches(recording) || object->kind == KIND_TABLE) &&
        LIKELY(try_record(vm, step, recording, sight_table(vm, object))))
        return true;
    return object->kind != KIND_TABLE &&
           try_record(vm, step, recording, sight_shapeless(object->kind));
}

/* The remembered entry of a dictionary, if it has the step's key and a value. */
ALWAYS_INLINE Entry *cached_entry(const Table *table, const Step *step) {
    Dictionary *dictionary = table->dictionary;
    Entry *entry = &dictionary->entries[step->c];
    return step->c < dictionary->count && entry->key == step->constant && entry->value != VALUE_NIL
               ? entry
               : NULL;
}

static void remember_entry(Step *step, const Table *table) {
    const Entry *entry = dictionary_find_field(table->dictionary, step->key);
    if (entry)
        step->c = (uint16_t)(entry - table->dictionary->entries);
}

OUT_OF_LINE Value read_in_general(Vm *vm, Value *base, Step *step, Value object) {
    if (value_is(object, KIND_TABLE) && value_as_object(object)->shape == SHAPE_DICTIONARY)
        remember_entry(step, value_as_table(object));
    stand_at(vm, base, step);
    Value result = access_get_field(vm, object, step->key);
    /* A metamethod's frame may have covered the slot of the method's first argument. */
    if (step_kind(step) == STEP_get_method)
        base[step->a + FRAME_HEADER] = object;
    return store_result(vm, base, step, result);
}

ALWAYS_INLINE Value read_through_lookup(Vm *vm, Value *base, Step *step, Value object) {
    Table *table = value_as_table(object);
    uint32_t layout = object_layout(&table->header);
    const Lookup *lookup = lookup_entry(vm, layout, step->key);
    if (UNLIKELY(lookup->key != step->key || lookup->layout != layout))
        return read_in_general(vm, base, step, object);
    if (lookup->location != LOCATION_ABSENT) {
        step->cache.shape = table->header.shape;
        step->cache.location = (int16_t)lookup->location;
        Value own = *table_at_location(table, lookup->location);
        if (own != VALUE_NIL)
            return store_result(vm, base, step, own);
    }
    if (UNLIKELY(lookup->inherited == VALUE_UNKNOWN))
        return read_in_general(vm, base, step, object);
    return store_result(vm, base, step, lookup->inherited);
}

ALWAYS_INLINE Value read_dictionary(Vm *vm, Value *base, Step *step, Value object) {
    const Entry *entry = cached_entry(value_as_table(object), step);
    return LIKELY(entry) ? store_result(vm, base, step, entry->value)
                         : read_in_general(vm, base, step, object);
}

OUT_OF_LINE Value read_after_miss(Vm *vm, Value *base, Step *step, Value object) {
    if (value_as_object(object)->shape == SHAPE_DICTIONARY)
        return read_dictionary(vm, base, step, object);
    return read_through_lookup(vm, base, step, object);
}

/* Once it is settled, its first cue has the cached shape, and stands in for the test of that. The
 * step watches again before any other shape can get into the cache. */
HANDLER(get_field) {
    Value object = base[step->b];
    if (!try_record_object(vm, step, recording, object))
        return record_and_redo(vm, base, step);
    if (UNLIKELY(!value_is_object(object)))
        return read_in_general(vm, base, step, object);
    Table *table = value_as_table(object);
    if (recording == RECORD_SETTLED || LIKELY(table->header.shape == step->cache.shape)) {
        Value own = *table_at_location(table, step->cache.location);
        if (LIKELY(own != VALUE_NIL))
            return store_result(vm, base, step, own);
    }
    return read_after_miss(vm, base, step, object);
}

OUT_OF_LINE Value read_string_method(Vm *vm, Value *base, Step *step, Value string) {
    Value method = lookup_string_method(vm, step->key);
    return LIKELY(method != VALUE_UNKNOWN) ? store_result(vm, base, step, method)
                                           : read_in_general(vm, base, step, string);
}

/* Once it is settled, its first cue is that of a table with a shape of its own. */
HANDLER(get_method) {
    Value object = base[step->b];
    if (!try_record_object(vm, step, recording, object))
        return record_and_redo(vm, base, step);
    base[step->a + FRAME_HEADER] = object;
    if (recording == RECORD_SETTLED)
        return read_through_lookup(vm, base, step, object);
    if (UNLIKELY(!value_is_object(object)))
        return read_in_general(vm, base, step, object);
    if (UNLIKELY(value_as_object(object)->shape == SHAPE_DICTIONARY))
        return read_after_miss(vm, base, step, object);
    if (value_as_object(object)->kind == KIND_STRING)
        return read_string_method(vm, base, step, object);
    return read_through_lookup(vm, base, step, object);
}

ALWAYS_INLINE bool is_dictionary(Value value) {
    return LIKELY(value_is_object(value) && value_as_object(value)->shape == SHAPE_DICTIONARY);
}

HANDLER(get_global) {
    Value object = step_environment(base, step);
    if (!try_record_object(vm, step, recording, object))
        return record_and_redo(vm, base, step);
    return is_dictionary(object) ? read_dictionary(vm, base, step, object)
                                 : read_in_general(vm, base, step, object);
}

/* Stores. The value is in slot `a`. A cached store leaves the table with shape `c`, which differs
 * from the cached shape if it adds the field. A metamethod's key, which `detail` marks, is never
 * cached. */

OUT_OF_LINE Value finish_store(Vm *vm, Value *base, Step *step, Table *table) {
    gc_barrier(vm, &table->header, base[step->a]);
    return run_next(vm, base, step);
}

ALWAYS_INLINE Value store_at(Vm *vm, Value *base, Step *step, Table *table, Value *place) {
    *place = base[step->a];
    if (UNLIKELY(table->header.barrier) && value_is_object(*place))
        return finish_store(vm, base, step, table);
    return run_next(vm, base, step);
}

static void remember_store(const Vm *vm, Step *step, ShapeId before, ShapeId after) {
    const Shape *shape = vm->shapes[after];
    int slot = shape_slot(shape, step->key);
    if (slot < 0 || (after != before && shape->parent != before) ||
        shape_fields_capacity(shape) != shape_fields_capacity(vm->shapes[before]))
        return;
    step->cache.shape = before;
    step->cache.location = (int16_t)shape_location(shape, slot);
    step->c = after;
}

OUT_OF_LINE Value write_in_general(Vm *vm, Value *base, Step *step, Value object) {
    stand_at(vm, base, step);
    if (step->detail || !value_is(object, KIND_TABLE)) {
        access_set_field(vm, object, step->key, base[step->a]);
        return run_next(vm, base, step);
    }
    Table *table = value_as_table(object);
    ShapeId before = table->header.shape;
    if (!access_try_set_field(vm, object, step->key, base[step->a])) {
        access_set_field(vm, object, step->key, base[step->a]);
    } else if (table->header.shape == SHAPE_DICTIONARY) {
        step->cache.shape = SHAPE_NEVER;
        remember_entry(step, table);
    } else {
        remember_store(vm, step, before, table->header.shape);
    }
    return run_next(vm, base, step);
}

/* The key may have been removed, and still have its remembered entry. */
OUT_OF_LINE Value write_removed(Vm *vm, Value *base, Step *step, Value object) {
    Table *table = value_as_table(object);
    Entry *entry = &table->dictionary->entries[step->c];
    if (step->c >= table->dictionary->count || entry->key != step->constant || step->detail ||
        !entry_revives_unnoticed(entry, step->key) ||
        table_may_have_metamethod(vm, table, META_NEWINDEX))
        return write_in_general(vm, base, step, object);
    dictionary_overwrite(vm, table, entry, base[step->a]);
    return run_next(vm, base, step);
}

ALWAYS_INLINE Value write_dictionary(Vm *vm, Value *base, Step *step, Value object) {
    Entry *entry = cached_entry(value_as_table(object), step);
    if (UNLIKELY(!entry))
        return write_removed(vm, base, step, object);
    if (UNLIKELY(entry->watch >= WATCH_BY_CACHE || step->detail))
        return write_in_general(vm, base, step, object);
    return store_at(vm, base, step, value_as_table(object), &entry->value);
}

OUT_OF_LINE Value write_after_miss(Vm *vm, Value *base, Step *step, Value object) {
    Table *table = value_as_table(object);
    if (table->header.shape == SHAPE_DICTIONARY)
        return write_dictionary(vm, base, step, object);
    uint32_t layout = object_layout(&table->header);
    const Lookup *lookup = lookup_entry(vm, layout, step->key);
    if (lookup->key != step->key || lookup->layout != layout || step->detail ||
        lookup->location == LOCATION_ABSENT)
        return write_in_general(vm, base, step, object);
    Value *place = table_at_location(table, lookup->location);
    if (*place == VALUE_NIL)
        return write_in_general(vm, base, step, object);
    step->cache.shape = step->c = table->header.shape;
    step->cache.location = (int16_t)lookup->location;
    return store_at(vm, base, step, table, place);
}

/* The field is nil or new. Storing nil adds no field. */
OUT_OF_LINE Value write_absent(Vm *vm, Value *base, Step *step, Table *table) {
    if (table_may_have_metamethod(vm, table, META_NEWINDEX))
        return write_in_general(vm, base, step, value_from_object(table));
    if (base[step->a] == VALUE_NIL)
        return run_next(vm, base, step);
    table->header.shape = step->c;
    return store_at(vm, base, step, table, table_at_location(table, step->cache.location));
}

HANDLER(set_field) {
    Value object = base[step->b];
    if (!try_record_object(vm, step, recording, object))
        return record_and_redo(vm, base, step);
    if (UNLIKELY(!value_is_object(object)))
        return write_in_general(vm, base, step, object);
    Table *table = value_as_table(object);
    if (UNLIKELY(table->header.shape != step->cache.shape))
        return write_after_miss(vm, base, step, object);
    Value *place = table_at_location(table, step->cache.location);
    if (step->c != step->cache.shape || *place == VALUE_NIL)
        return write_absent(vm, base, step, table);
    return store_at(vm, base, step, table, place);
}

HANDLER(set_global) {
    Value object = step_environment(base, step);
    if (!try_record_object(vm, step, recording, object))
        return record_and_redo(vm, base, step);
    return is_dictionary(object) ? write_dictionary(vm, base, step, object)
                                 : write_in_general(vm, base, step, object);
}
