/* Finding a lua_State's stack, and moving values about on it. */
#include "vm/api/stack.h"

#include "vm/object/class.h"
#include "vm/runtime/frame.h"

/* Beyond what was asked for: the API's own functions push without asking. */
enum { SIDE_SPARE_SLOTS = 2 * LUA_MINSTACK };

static void grow_side(Execution *side, size_t slots) {
    size_t used = (size_t)(side->top - side->stack_start);
    size_t hidden = (size_t)(side->base - side->stack_start);
    size_t capacity = 2 * used + slots + SIDE_SPARE_SLOTS;
    side->stack_start = memory_resize(side->stack_start, capacity, sizeof(Value));
    side->base = side->stack_start + hidden;
    side->top = side->stack_start + used;
    side->stack_end = side->stack_start + capacity;
}

Execution *api_find_stack(lua_State *state) {
    Vm *vm = state->vm;
    if (api_is_running(state))
        return state->stack = &vm->execution;
    if (state->coroutine == vm->main_coroutine)
        return state->stack = &state->coroutine->execution;
    gc_remember(vm, &state->coroutine->header);
    if (!state->side.stack_start)
        grow_side(&state->side, LUA_MINSTACK);
    return state->stack = &state->side;
}

int lua_checkstack(lua_State *state, int slots) {
    Execution *stack = api_stack(state);
    if (slots <= 0)
        return true;
    if (slots > LUAI_MAXSTACK - (stack->top - stack->base))
        return false;
    if (api_is_running(state))
        return vm_reserve(state->vm, (size_t)slots);
    if (slots + SIDE_SPARE_SLOTS <= stack->stack_end - stack->top)
        return true;
    if (stack != &state->side || !heap_has_room(state->vm, (size_t)slots * sizeof(Value)))
        return false;
    grow_side(stack, (size_t)slots);
    return true;
}

/* The running C function, if it has the upvalue of that pseudo-index; or NULL. */
static Native *upvalue_owner(lua_State *state, int index) {
    const Execution *stack = api_stack(state);
    Native *native = stack == &state->side ? NULL : value_to_foreign(stack->base[FRAME_FUNCTION]);
    return native && LUA_REGISTRYINDEX - index < native->upvalue_count ? native : NULL;
}

Value api_peek_slowly(lua_State *state, int index) {
    Value value;
    api_stack(state);
    if (api_peek_quickly(state, index, &value))
        return value;
    if (index == LUA_REGISTRYINDEX)
        return value_from_object(state->vm->registry);
    const Native *owner = upvalue_owner(state, index);
    return owner ? owner->upvalues[LUA_REGISTRYINDEX - index] : API_NONE;
}

ALWAYS_INLINE Value *slot_at(lua_State *state, int index) {
    const Execution *stack = api_stack(state);
    return index > 0 ? stack->base + index - 1 : stack->top + index;
}

void api_store(lua_State *state, int index, Value value) {
    if (LIKELY(index > LUA_REGISTRYINDEX)) {
        *slot_at(state, index) = value;
        return;
    }
    Native *owner = index == LUA_REGISTRYINDEX ? NULL : upvalue_owner(state, index);
    if (owner) {
        owner->upvalues[LUA_REGISTRYINDEX - index] = value;
        gc_barrier(state->vm, &owner->header, value);
    }
}

void api_push_slowly(lua_State *state, Value value) {
    *api_find_stack(state)->top++ = value;
}

void api_poll(Vm *vm) {
    if (vm_take_request(vm, REQUEST_COLLECTION))
        gc_collect(vm, COLLECT_AS_NEEDED);
    if (vm_take_request(vm, REQUEST_FINALIZERS))
        gc_run_finalizers(vm);
}

void api_receive(lua_State *state, int count, int replaced) {
    const Value *values = state->vm->execution.top -= count;
    api_drop(state, replaced);
    if (!api_is_running(state))
        luaL_checkstack(state, count, "too many results");
    Execution *stack = api_stack(state);
    for (int i = 0; i < count; i++)
        *stack->top++ = values[i];
}

int lua_absindex(lua_State *state, int index) {
    return index > 0 || index <= LUA_REGISTRYINDEX ? index : lua_gettop(state) + index + 1;
}

int lua_gettop(lua_State *state) {
    const Execution *stack = api_stack(state);
    return (int)(stack->top - stack->base);
}

static __attribute__((noinline)) void set_top(lua_State *state, int index) {
    Execution *stack = api_stack(state);
    Value *top = index >= 0 ? stack->base + index : stack->top + index + 1;
    while (stack->top < top)
        *stack->top++ = VALUE_NIL;
    if (state->closing.count > 0 && api_is_running(state))
        api_close_slots(state, top);
    stack->top = top;
}

void lua_settop(lua_State *state, int index) {
    if (LIKELY(index < 0 && state->stack && state->closing.count == 0))
        state->stack->top += index + 1;
    else
        set_top(state, index);
}

static __attribute__((noinline)) void push_copy(lua_State *state, int index) {
    api_push(state, api_value(state, index));
}

void lua_pushvalue(lua_State *state, int index) {
    Value value;
    if (api_peek_quickly(state, index, &value) && value != API_NONE)
        api_push(state, value);
    else
        push_copy(state, index);
}

void lua_copy(lua_State *state, int from, int to) {
    api_store(state, to, api_value(state, from));
}

static void reverse(Value *first, Value *end) {
    for (; end - first > 1; first++) {
        Value value = *first;
        *first = *--end;
        *end = value;
    }
}

void lua_rotate(lua_State *state, int index, int places) {
    Value *first = slot_at(state, index);
    Value *end = api_stack(state)->top;
    Value *middle = places >= 0 ? end - places : first - places;
    reverse(first, middle);
    reverse(middle, end);
    reverse(first, end);
}

void lua_xmove(lua_State *from, lua_State *to, int count) {
    if (from == to)
        return;
    luaL_checkstack(to, count, "too many values to move");
    const Value *values = api_stack(from)->top -= count;
    for (int i = 0; i < count; i++)
        api_push(to, values[i]);
}

/* Slots to be closed. Their values are also in the coroutine's own list, which errors go by. */

void lua_toclose(lua_State *state, int index) {
    Vm *vm = state->vm;
    Value *slot = slot_at(state, index);
    if (!value_is_truthy(*slot))
        return;
    if (!api_is_running(state))
        vm_operation_error(vm, "cannot mark a slot of a coroutine that is not running");
    if (value_metamethod(vm, *slot, META_CLOSE) == VALUE_NIL)
        vm_operation_error(vm, "variable '(C temporary)' got a non-closable value");
    close_register(vm, *slot);
    VECTOR_PUSH(state->closing, slot);
}

void api_close_slots(lua_State *state, const Value *lowest) {
    while (state->closing.count > 0 && state->closing.items[state->closing.count - 1] >= lowest) {
        state->closing.count--;
        close_innermost(state->vm, 0);
    }
}

void lua_closeslot(lua_State *state, int index) {
    if (api_is_running(state))
        api_close_slots(state, slot_at(state, index));
    api_store(state, index, VALUE_NIL);
}
