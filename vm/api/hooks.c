/* Hooks written in C. A lua_Hook is called by a native that has its address as the upvalue.
 *
 * Hosts call lua_sethook from signal handlers and other threads, to stop a script. So it only notes
 * what it was given, and asks for a poll. The note takes effect there, or as soon as C calls Lua or
 * returns to it. */
#include "vm/api/stack.h"
#include "vm/library/arguments.h"
#include "vm/library/modules.h"

_Static_assert(LUA_MASKCALL == HOOK_CALL && LUA_MASKRET == HOOK_RETURN &&
                   LUA_MASKLINE == HOOK_LINE && LUA_MASKCOUNT == HOOK_COUNT,
               "a mask is a set of HookEvent");

static lua_Hook hook_address(Value function) {
    return (lua_Hook)value_as_small(value_as_native(function)->upvalues[0]);
}

static Value call_hook(Vm *vm, Value *arguments, int count) {
    static const char *const events[] = {
        [LUA_HOOKCALL] = "call",   [LUA_HOOKRET] = "return",         [LUA_HOOKLINE] = "line",
        [LUA_HOOKCOUNT] = "count", [LUA_HOOKTAILCALL] = "tail call", NULL,
    };
    lua_State *state = api_state(vm, vm->running);
    lua_Debug record = {.event = argument_option(vm, arguments, count, 1, NULL, events),
                        .currentline = (int)argument_integer_or(vm, arguments, count, 2, -1)};
    lua_getstack(state, 0, &record);
    hook_address(arguments[FRAME_FUNCTION])(state, &record);
    api_apply_hooks(vm);
    if (state->hook_wants_yield) {
        state->hook_wants_yield = false;
        coroutine_forbid_yield(vm, -1);
        coroutine_yield(vm, NULL, 0);
        coroutine_forbid_yield(vm, 1);
    }
    return VALUE_NIL;
}

bool api_is_hook(Value function) {
    return value_is(function, KIND_NATIVE) && value_as_native(function)->function == call_hook;
}

void lua_sethook(lua_State *state, lua_Hook hook, int mask, int count) {
    state->hook.function = hook;
    state->hook.mask = hook ? mask & ~(count > 0 ? 0 : LUA_MASKCOUNT) : 0;
    state->hook.count = count;
    if (!__atomic_exchange_n(&state->hook.is_unapplied, true, __ATOMIC_SEQ_CST)) {
        state->hook.next_unapplied = NULL;
        while (!__atomic_compare_exchange_n(&state->api->unapplied_hooks,
                                            &state->hook.next_unapplied, state, false,
                                            __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        }
    }
    vm_request(state->vm, REQUEST_HOOKS);
}

void api_trace_unapplied_hooks(Vm *vm) {
    const Api *api = vm->main_coroutine->twin->api;
    for (const lua_State *state = __atomic_load_n(&api->unapplied_hooks, __ATOMIC_SEQ_CST); state;
         state = state->hook.next_unapplied)
        gc_mark(vm, value_from_object(state->coroutine));
}

void api_apply_hooks_now(Vm *vm) {
    Api *api = vm->main_coroutine->twin->api;
    vm_take_request(vm, REQUEST_HOOKS);
    heap_waive_limits(vm, 1);
    lua_State *next = __atomic_exchange_n(&api->unapplied_hooks, NULL, __ATOMIC_SEQ_CST);
    for (lua_State *state; (state = next);) {
        next = state->hook.next_unapplied;
        __atomic_store_n(&state->hook.is_unapplied, false, __ATOMIC_SEQ_CST);
        Value address = value_from_small((intptr_t)state->hook.function);
        hook_set(vm, state->coroutine, library_native(vm, call_hook, address),
                 state->hook.function ? (unsigned)state->hook.mask : 0, state->hook.count);
    }
    heap_waive_limits(vm, -1);
}

lua_Hook lua_gethook(lua_State *state) {
    if (state->hook.is_unapplied)
        return state->hook.mask ? state->hook.function : NULL;
    Value function = state->coroutine->hook.function;
    return api_is_hook(function) ? hook_address(function) : NULL;
}

int lua_gethookmask(lua_State *state) {
    return state->hook.is_unapplied ? state->hook.mask : state->coroutine->hook.events;
}

int lua_gethookcount(lua_State *state) {
    return state->hook.is_unapplied ? state->hook.count : state->coroutine->hook.count;
}
