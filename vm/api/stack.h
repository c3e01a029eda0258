/* The stack of a lua_State, as the rest of vm/api uses it. */
#ifndef TVM_VM_API_STACK_H
#define TVM_VM_API_STACK_H

#include "vm/api/native.h"
#include "vm/api/state.h"
#include "vm/object/userdata.h"

/* What lies at an index that is acceptable but not valid. */
#define API_NONE VALUE_UNKNOWN

Execution *api_find_stack(lua_State *state);

ALWAYS_INLINE Execution *api_stack(lua_State *state) {
    return LIKELY(state->stack) ? state->stack : api_find_stack(state);
}

ALWAYS_INLINE bool api_is_running(const lua_State *state) {
    return state->coroutine == state->vm->running;
}

Value api_peek_slowly(lua_State *state, int index);

/* Whether `*value` could be read without a call. */
ALWAYS_INLINE bool api_peek_quickly(const lua_State *state, int index, Value *value) {
    const Execution *stack = state->stack;
    if (UNLIKELY(!stack || index <= LUA_REGISTRYINDEX))
        return false;
    if (index <= 0)
        *value = stack->top[index];
    else
        *value = stack->base + index <= stack->top ? stack->base[index - 1] : API_NONE;
    return true;
}

/* The value at an index, or API_NONE. */
ALWAYS_INLINE Value api_peek(lua_State *state, int index) {
    Value value;
    return api_peek_quickly(state, index, &value) ? value : api_peek_slowly(state, index);
}

/* The same with nil for none. */
ALWAYS_INLINE Value api_value(lua_State *state, int index) {
    Value value = api_peek(state, index);
    return value == API_NONE ? VALUE_NIL : value;
}

/* Replaces the value at a valid index. */
void api_store(lua_State *state, int index, Value value);

void api_push_slowly(lua_State *state, Value value);

ALWAYS_INLINE void api_push(lua_State *state, Value value) {
    if (LIKELY(state->stack))
        *state->stack->top++ = value;
    else
        api_push_slowly(state, value);
}

/* For values that are not marked to be closed. */
ALWAYS_INLINE Value api_pop(lua_State *state) {
    return *--api_stack(state)->top;
}

ALWAYS_INLINE void api_drop(lua_State *state, int count) {
    api_stack(state)->top -= count;
}

/* Collects and finalizes, if that is due. */
void api_poll(Vm *vm);

/* Pushes what was just allocated. C may go on allocating without ever reaching a poll of Lua's. */
ALWAYS_INLINE void api_push_new(lua_State *state, const void *object) {
    api_push(state, value_from_object(object));
    if (UNLIKELY(state->vm->requests))
        api_poll(state->vm);
}

/* Moves the last `count` values that the runtime has pushed to `state`, in place of the `replaced`
 * values that were on its top before. */
void api_receive(lua_State *state, int count, int replaced);

/* Closes the marked slots from `lowest` up. */
void api_close_slots(lua_State *state, const Value *lowest);

extern const int8_t api_types_by_kind[KIND_COUNT];

/* LUA_TNIL and its kin, for any value but API_NONE. */
ALWAYS_INLINE int api_type_of(Value value) {
    Kind kind = value_kind(value);
    return kind == KIND_USERDATA && value_is_light(value) ? LUA_TLIGHTUSERDATA
                                                          : api_types_by_kind[kind];
}

/* Pushes the value and returns its type. */
ALWAYS_INLINE int api_push_typed(lua_State *state, Value value) {
    api_push(state, value);
    return api_type_of(value);
}

String *api_cache_name(lua_State *state, const char *text, Value *cached);

/* The string of a C text. It is quick for one that comes again at the same address. */
ALWAYS_INLINE String *api_name(lua_State *state, const char *text) {
    uintptr_t hash = (uintptr_t)text ^ (uintptr_t)text / API_NAME_CACHE_SIZE;
    Value *cached = &state->api->names->array->items[hash % API_NAME_CACHE_SIZE];
    return LIKELY(strcmp(value_as_string(*cached)->bytes, text) == 0)
               ? value_as_string(*cached)
               : api_cache_name(state, text, cached);
}

/* LUA_OK or one of LUA_ERR*. */
int api_status(const Vm *vm, Status status, Value error);

/* How many frames above level 0 are tvm's own: that of a hook written in C. */
int api_hidden_levels(lua_State *state);

#endif
