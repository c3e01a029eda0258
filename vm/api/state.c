/* The life of a lua_State, and what a host sets for a whole Vm. */
#include "vm/api/stack.h"
#include "vm/library/modules.h"
#include "vm/runtime/inspect.h"

#include <stdlib.h>

/* lua_getextraspace is a macro that looks just before the state. */
typedef struct StateBlock {
    char extra_space[LUA_EXTRASPACE];
    lua_State state;
} StateBlock;

_Static_assert(offsetof(StateBlock, state) == LUA_EXTRASPACE, "no padding before the state");

enum { KILOBYTE = 1024 };

const char lua_ident[] = "$LuaVersion: " LUA_VERSION " as tvm runs it $";

static void *allocate(UNUSED void *data, void *block, UNUSED size_t old_size, size_t size) {
    if (size > 0)
        return realloc(block, size);
    free(block);
    return NULL;
}

static Api *api_new(Vm *vm) {
    Api api = {.names = table_new(vm, API_NAME_CACHE_SIZE, 0),
               .functions = table_new_dictionary(vm),
               .allocator = allocate};
    Value empty = library_text(vm, "");
    for (int64_t i = 1; i <= API_NAME_CACHE_SIZE; i++)
        table_set_integer(vm, api.names, i, empty);
    return memcpy(memory_zeroed(1, sizeof api), &api, sizeof api);
}

lua_State *api_state_new(Vm *vm, Coroutine *coroutine) {
    lua_State *main = coroutine == vm->main_coroutine ? NULL : api_state(vm, vm->main_coroutine);
    Api *api = main ? main->api : api_new(vm);
    StateBlock *block = memory_zeroed(1, sizeof *block);
    if (main)
        memcpy(block->extra_space, lua_getextraspace(main), LUA_EXTRASPACE);
    lua_State *state = coroutine->twin = &block->state;
    *state = (lua_State){.vm = vm, .api = api, .coroutine = coroutine};
    heap_note_external(vm, sizeof *block);
    gc_remember(vm, &coroutine->header);

    /* C expects the function of a coroutine that has not started on its stack. */
    if (!coroutine->pair && coroutine->state == COROUTINE_SUSPENDED) {
        if (coroutine->value != VALUE_NIL)
            api_push(state, coroutine->value);
        coroutine->value = VALUE_NIL;
        coroutine->state = COROUTINE_DEAD;
    }
    return state;
}

void api_take_body(Vm *vm, Coroutine *coroutine) {
    Execution *side = &coroutine->twin->side;
    coroutine->value = *--side->top;
    coroutine->state = COROUTINE_SUSPENDED;
    gc_barrier(vm, &coroutine->header, coroutine->value);
    side->base = side->top;
}

static bool is_main(const lua_State *state) {
    return state->coroutine == state->vm->main_coroutine;
}

void api_state_trace(lua_State *state) {
    state->stack = NULL;
    for (const Value *slot = state->side.stack_start; slot != state->side.top; slot++)
        gc_mark(state->vm, *slot);
    if (is_main(state)) {
        gc_mark(state->vm, value_from_object(state->api->names));
        gc_mark(state->vm, value_from_object(state->api->functions));
        gc_mark(state->vm, value_from_object(state->api->stock));
    }
}

void api_state_free(lua_State *state) {
    if (!state)
        return;
    if (is_main(state))
        free(state->api);
    free(state->side.stack_start);
    free(state->closing.items);
    free(state->landings.items);
    free(lua_getextraspace(state));
}

void api_note_unwinding(Vm *vm) {
    lua_State *state = vm->running->twin;
    while (state && state->closing.count > 0 &&
           state->closing.items[state->closing.count - 1] >= execution_top(&vm->execution))
        state->closing.count--;
}

void api_note_closed(lua_State *state) {
    state->side.top = state->side.base = state->side.stack_start;
    state->closing.count = 0;
}

void api_panic(Vm *vm, Value error) {
    const lua_State *main = vm->main_coroutine->twin;
    if (!main || !main->api->panic)
        return;
    vm_push(vm, error);
    main->api->panic(api_state(vm, vm->running));
}

lua_CFunction lua_atpanic(lua_State *state, lua_CFunction panic) {
    lua_CFunction previous = state->api->panic;
    state->api->panic = panic;
    return previous;
}

lua_Number lua_version(UNUSED lua_State *state) {
    return LUA_VERSION_NUM;
}

int lua_setcstacklimit(UNUSED lua_State *state, UNUSED unsigned limit) {
    return NATIVE_DEPTH_LIMIT;
}

lua_Alloc lua_getallocf(lua_State *state, void **data) {
    if (data)
        *data = state->api->allocator_data;
    return state->api->allocator;
}

void lua_setallocf(lua_State *state, lua_Alloc allocator, void *data) {
    state->api->allocator = allocator;
    state->api->allocator_data = data;
    heap_set_lender(state->vm, allocator, data);
}

/* Warnings. */

bool api_warn(Vm *vm, const char *piece, bool continues) {
    const Api *api = vm->main_coroutine->twin ? vm->main_coroutine->twin->api : NULL;
    if (api && api->warn)
        api->warn(api->warn_data, piece, continues);
    return api && api->takes_warnings;
}

void lua_setwarnf(lua_State *state, lua_WarnFunction warn, void *data) {
    state->api->takes_warnings = true;
    state->api->warn = warn;
    state->api->warn_data = data;
}

void lua_warning(lua_State *state, const char *piece, int continues) {
    Vm *vm = state->vm;
    bool is_first = !state->api->warning_continues;
    state->api->warning_continues = continues;
    if (api_warn(vm, piece, continues))
        return;
    if (is_first && !continues && piece[0] == '@')
        vm->warnings_on = strcmp(piece, vm->warnings_on ? "@off" : "@on") == 0 ? !vm->warnings_on
                                                                               : vm->warnings_on;
    else if (vm->warnings_on)
        fprintf(stderr, "%s%s%s", is_first ? "Lua warning: " : "", piece, continues ? "" : "\n");
}

/* The collector. */

/* Calls a collectgarbage that no script can replace. */
static Value collect_garbage(lua_State *state, const char *option, int argument) {
    Vm *vm = state->vm;
    Table *functions = state->api->functions;
    if (library_get(vm, functions, "collectgarbage") == VALUE_NIL)
        garbage_add(vm, functions);
    return vm_call(vm, library_get(vm, functions, "collectgarbage"),
                   (Value[]){library_text(vm, option), value_from_small(argument)}, 2);
}

int lua_gc(lua_State *state, int what, ...) {
    static const char *const options[] = {
        [LUA_GCSTOP] = "stop",           [LUA_GCRESTART] = "restart",
        [LUA_GCCOLLECT] = "collect",     [LUA_GCSTEP] = "step",
        [LUA_GCSETPAUSE] = "setpause",   [LUA_GCSETSTEPMUL] = "setstepmul",
        [LUA_GCISRUNNING] = "isrunning", [LUA_GCGEN] = "generational",
        [LUA_GCINC] = "incremental",
    };
    if (what == LUA_GCCOUNT || what == LUA_GCCOUNTB) {
        size_t bytes = heap_bytes_in_use(state->vm);
        return (int)(what == LUA_GCCOUNT ? bytes / KILOBYTE : bytes % KILOBYTE);
    }
    if ((size_t)what >= COUNT_OF(options) || !options[what])
        return -1;
    va_list arguments;
    va_start(arguments, what);
    int argument = what >= LUA_GCSTEP && what <= LUA_GCSETSTEPMUL ? va_arg(arguments, int) : 0;
    va_end(arguments);
    Value result = collect_garbage(state, options[what], argument);
    if (value_is(result, KIND_STRING))
        return strcmp(value_as_string(result)->bytes, options[LUA_GCGEN]) ? LUA_GCINC : LUA_GCGEN;
    if (result == VALUE_NIL)
        return -1;
    return value_is_small(result) ? (int)value_as_small(result) : result == VALUE_TRUE;
}
