#include "jit/runtime/helpers.h"

#include "jit/runtime/binding.h"
#include "vm/interpreter/interpreter.h"
#include "vm/library/library.h"
#include "vm/object/class.h"
#include "vm/object/fields.h"
#include "vm/runtime/access.h"
#include "vm/runtime/audit.h"
#include "vm/runtime/error.h"
#include "vm/runtime/loops.h"
#include "vm/runtime/number.h"
#include "vm/runtime/operators.h"

#include <math.h>
#include <stdlib.h>

ALWAYS_INLINE void stand_at_site(Vm *vm, Value *base, Link site) {
    vm->execution.base = base;
    vm->execution.position = site;
}

ALWAYS_INLINE const CompiledSite *site_of(Link site) {
    return link_pointer(site);
}

/* Calls. Those that end in a call must compile to a jump, or tail calls would use up the native
 * stack. */

/* What a unit's entry does when arguments are missing, a poll is due or a stack is short. */
static Value jit_enter(Vm *vm, Value *base, int64_t count, const uint64_t *links) {
    const Routine *routine = frame_routine(base);
    int64_t slots = binding_of(links)->code.frame_size;
    if (routine->is_vararg)
        slots += count + routine->parameter_count + FRAME_HEADER;
    if (base + slots > vm->call_limit)
        frame_make_room(vm, base, count, slots);
    if (!compiled_code_may_run(vm))
        return interpreter_enter(vm, base, count, NULL);
    for (; count < routine->parameter_count; count++) {
        base[count] = VALUE_NIL;
        __asm__(""); /* not worth a call to memset */
    }
    return routine->entry(vm, base, count, routine->links);
}

static Value jit_call_native(Vm *vm, Value *callee, int64_t count) {
    return frame_call_native(vm, callee, count);
}

static Value jit_call(Vm *vm, Value *callee, int64_t count) {
    if (LIKELY(value_is(callee[FRAME_FUNCTION], KIND_CLOSURE))) {
        const Routine *routine = frame_routine(callee);
        return routine->entry(vm, callee, count, routine->links);
    }
    if (value_is(callee[FRAME_FUNCTION], KIND_NATIVE))
        return frame_call_native(vm, callee, count);
    Link site = callee[FRAME_LINK];
    stand_at_site(vm, callee - site_of(site)->map->callee_base, site);
    return call_frame(vm, callee, count);
}

/* The caller's native frame is gone, but its site still describes it, as a native's errors need. */
static Value jit_tail_call(Vm *vm, Value *base, int64_t count, Link site) {
    Value *callee = base + site_of(site)->map->callee_base;
    if (UNLIKELY(!value_is_function(callee[FRAME_FUNCTION]))) {
        stand_at_site(vm, base, site);
        count = call_resolve(vm, callee, count);
    }
    if (value_is(callee[FRAME_FUNCTION], KIND_CLOSURE)) {
        const Routine *routine = frame_routine(callee);
        return routine->entry(vm, frame_replace(base, callee, count), count, routine->links);
    }
    callee[FRAME_LINK] = site;
    Value result = frame_call_native(vm, callee, count);
    return result == VALUE_MULTIPLE
               ? frame_return(vm, base, callee + FRAME_FUNCTION, vm->result_count)
               : result;
}

/* Leaves in a call's slots, and pads to `wanted`, what an inlined function returns: `fixed` values
 * and then open ones. */
static void jit_move_results(Vm *vm, Value *callee, const Value *values, int64_t fixed,
                             int64_t wanted) {
    vm->result_count += fixed;
    memmove(callee + FRAME_FUNCTION, values, (size_t)vm->result_count * sizeof *values);
    frame_spread_results(vm, callee, VALUE_MULTIPLE, wanted);
}

/* Collects, if that is all that is asked. Returns whether the code can go on: what it has loaded
 * must still be true, and whatever runs Lua code is left to the interpreter. */
static int64_t jit_at_poll(Vm *vm, Value *base, Link site) {
    stand_at_site(vm, base, site);
    if (vm_take_request(vm, REQUEST_COLLECTION) && gc_collect(vm, COLLECT_AS_NEEDED))
        return false;
    return !vm->requests && !site_of(site)->code->links[LINK_INVALID_FLAG];
}

/* The operations in full. */

static void jit_at_varargs(Vm *vm, Value *base, Link site, int64_t parameter_count) {
    stand_at_site(vm, base, site);
    frame_push_varargs(vm, base, parameter_count, base + site_of(site)->map->top);
}

static Value jit_at_arithmetic(Vm *vm, Value *base, Link site, Value x, Value y,
                               int64_t operation) {
    stand_at_site(vm, base, site);
    return operator_arithmetic(vm, x, y, (Metamethod)operation);
}

static int64_t jit_at_compare(Vm *vm, Value *base, Link site, Value x, Value y, int64_t operation) {
    stand_at_site(vm, base, site);
    if (operation == META_EQ)
        return operator_equal(vm, x, y);
    return operation == META_LT ? operator_less(vm, x, y) : operator_less_equal(vm, x, y);
}

static Value jit_at_length(Vm *vm, Value *base, Link site, Value value) {
    stand_at_site(vm, base, site);
    return operator_length(vm, value);
}

static Value jit_at_concat(Vm *vm, Value *base, Link site, int64_t count) {
    stand_at_site(vm, base, site);
    return operator_concat(vm, base + site_of(site)->map->top - count, count);
}

static Value jit_at_get(Vm *vm, Value *base, Link site, Value object, Value key) {
    stand_at_site(vm, base, site);
    return access_get(vm, object, key);
}

static void jit_at_set(Vm *vm, Value *base, Link site, Value object, Value key, Value value) {
    stand_at_site(vm, base, site);
    access_set(vm, object, key, value);
}

/* Teaches an inline cache where tables of this one's shape keep the field. */
ALWAYS_INLINE void fill_cache(Vm *vm, InlineCache *cache, const Object *object, const String *key) {
    const Lookup *lookup = lookup_entry(vm, object_layout(object), key);
    if (lookup->key == key && lookup->layout == object_layout(object) &&
        lookup->location != LOCATION_ABSENT)
        *cache =
            (InlineCache){object->shape, lookup->location < 0, (uint32_t)abs(lookup->location)};
}

static Value jit_at_get_field(Vm *vm, Value *base, Link site, Value object, String *key,
                              InlineCache *cache) {
    Value cached =
        value_is_object(object) ? lookup_cached(vm, value_as_object(object), key) : VALUE_UNKNOWN;
    if (LIKELY(cached != VALUE_UNKNOWN)) {
        if (cache)
            fill_cache(vm, cache, value_as_object(object), key);
        return cached;
    }
    stand_at_site(vm, base, site);
    return access_get_field(vm, object, key);
}

/* The value is in the top slot. */
static void jit_at_set_field(Vm *vm, Value *base, Link site, Value object, String *key,
                             InlineCache *cache) {
    if (cache && value_is_object(object) && value_as_object(object)->shape > SHAPE_DICTIONARY) {
        access_try_get_field(vm, object, key);
        fill_cache(vm, cache, value_as_object(object), key);
    }
    stand_at_site(vm, base, site);
    access_set_field(vm, object, key, base[site_of(site)->map->top - 1]);
}

static void jit_at_init_index(Vm *vm, Value *base, Link site, Table *table, Value key,
                              Value value) {
    stand_at_site(vm, base, site);
    table_set(vm, table, key, value);
}

static void jit_at_init_list(Vm *vm, Value *base, Link site, int64_t slot, int64_t first,
                             int64_t count) {
    stand_at_site(vm, base, site);
    table_set_list(vm, value_as_table(base[slot]), (size_t)first, base + slot + 1, (size_t)count);
}

static void jit_at_for_prepare(Vm *vm, Value *base, Link site) {
    stand_at_site(vm, base, site);
    operator_for_prepare(vm, base + site_of(site)->map->top - FOR_VARIABLE);
}

static void jit_at_mark_close(Vm *vm, Value *base, Link site, Value value) {
    stand_at_site(vm, base, site);
    close_register(vm, value);
}

static void jit_at_close(Vm *vm, Value *base, Link site, int64_t open_count) {
    stand_at_site(vm, base, site);
    close_innermost(vm, open_count);
}

/* Shortcuts, which give VALUE_UNKNOWN where the operation needs a metamethod or an error. */

static Value jit_try_get_field(Vm *vm, Value object, String *key) {
    Value cached =
        value_is_object(object) ? lookup_cached(vm, value_as_object(object), key) : VALUE_UNKNOWN;
    return LIKELY(cached != VALUE_UNKNOWN) ? cached : access_try_get_field(vm, object, key);
}

static Value jit_try_set(Vm *vm, Value object, Value key, Value value) {
    return access_try_set(vm, object, key, value) ? VALUE_TRUE : VALUE_UNKNOWN;
}

static Value jit_try_set_field(Vm *vm, Value object, String *key, Value value) {
    return access_try_set_field(vm, object, key, value) ? VALUE_TRUE : VALUE_UNKNOWN;
}

static bool may_define_equality(const Vm *vm, Value value) {
    return value_is(value, KIND_TABLE)
               ? table_may_have_metamethod(vm, value_as_table(value), META_EQ)
               : value_is(value, KIND_USERDATA);
}

static Value jit_try_compare(Vm *vm, Value x, Value y, int64_t operation) {
    if (operation == META_EQ) {
        if (x != y && value_kind(x) == value_kind(y) &&
            (may_define_equality(vm, x) || may_define_equality(vm, y)))
            return VALUE_UNKNOWN;
        return value_from_boolean(value_is(x, KIND_TABLE) ? x == y : value_raw_equal(x, y));
    }
    if (!(value_is(x, KIND_STRING) && value_is(y, KIND_STRING)) &&
        !(value_is_number(x) && value_is_number(y)))
        return VALUE_UNKNOWN;
    return value_from_boolean(operation == META_LT ? operator_less(vm, x, y)
                                                   : operator_less_equal(vm, x, y));
}

static Value jit_try_length(Vm *vm, Value value) {
    if (value_is(value, KIND_STRING))
        return value_from_small(value_as_string(value)->length);
    if (value_is(value, KIND_TABLE) &&
        !table_may_have_metamethod(vm, value_as_table(value), META_LEN))
        return value_from_small(table_length(value_as_table(value)));
    return VALUE_UNKNOWN;
}

static Value jit_try_get_metatable(Vm *vm, Value value) {
    Table *metatable = value_metatable(vm, value);
    return metatable && metatable_get(vm, metatable, META_METATABLE) != VALUE_NIL
               ? VALUE_UNKNOWN
               : value_from_object(metatable);
}

static Value jit_try_set_metatable(Vm *vm, Value table, Value metatable) {
    if (!value_is(table, KIND_TABLE) || !value_is(metatable, KIND_TABLE) ||
        table_may_have_metamethod(vm, value_as_table(table), META_METATABLE) ||
        value_as_object(table)->flags /* something may depend on it */)
        return VALUE_UNKNOWN;
    table_set_metatable(vm, value_as_table(table), value_as_table(metatable));
    return VALUE_TRUE;
}

/* The rest adapt inline functions and narrow types. */

static void *jit_allocate(Vm *vm, int64_t bytes) {
    return heap_allocate_slow(vm, KIND_ARRAY, (size_t)bytes);
}

static Value jit_box_big_into(Vm *vm, int64_t integer, Object *holder) {
    Value box = value_from_big(vm, integer);
    gc_barrier(vm, holder, box);
    return box;
}

static int64_t jit_for_runs(Value index, Value limit, Value step) {
    return for_runs(index, limit, step);
}

static String *jit_type_name(const Vm *vm, Value value) {
    return vm->kind_names[value_kind(value)];
}

static int64_t jit_shift_left(int64_t integer, int64_t count) {
    return integer_shift_left(integer, count);
}

typedef void AnyFunction(void);

static const struct {
    AnyFunction *function;
    const char *name;
} helpers[] = {
#define X(name, function) {(AnyFunction *)(function), #function},
    HELPERS(X)
#undef X
};

uintptr_t helper_address(Helper helper) {
    return (uintptr_t)helpers[helper].function;
}

const char *helper_name(Helper helper) {
    return helpers[helper].name;
}
