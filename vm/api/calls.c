/* Calls into C and from C, and coroutines.
 *
 * A yield leaves C frames where they are, on the coroutine's native stack. The manual says that
 * they are gone, and that a continuation runs in their place. So after the resume, the API function
 * does not return: it jumps back to where the C function was entered, which calls the continuation.
 *
 * A C function is a yield barrier all the time, and lifts it only where it has a continuation. */
#include "vm/api/stack.h"
#include "vm/library/modules.h"
#include "vm/runtime/call_from_c.h"

/* Into C. */

static __attribute__((noinline)) int call_with_landing(lua_State *state, lua_CFunction function) {
    Landing landing;
    while (state->landings.count <= state->vm->native_depth)
        VECTOR_PUSH(state->landings, NULL);
    state->landings.items[state->vm->native_depth] = &landing;
    coroutine_forbid_yield(state->vm, 1);
    int count;
    if (__builtin_setjmp(landing) == 0)
        count = function(state);
    else if (state->continuation)
        count = state->continuation(state, state->status, state->context);
    else
        count = state->status;
    coroutine_forbid_yield(state->vm, -1);
    return count;
}

static _Noreturn __attribute__((noinline)) void land(lua_State *state, lua_KFunction continuation,
                                                     int status, lua_KContext context) {
    state->continuation = continuation;
    state->status = status;
    state->context = context;
    __builtin_longjmp(*state->landings.items[state->vm->native_depth], 1);
}

static __attribute__((noinline)) Value leave_carefully(lua_State *state, int count) {
    Vm *vm = state->vm;
    api_apply_hooks(vm);
    api_close_slots(state, vm->execution.base);
    /* A collection may have taken back room that C had reserved, and has used since. */
    stack_try_extend(vm, vm->execution.top + NATIVE_FREE_SLOTS);
    return library_return_pushed(vm, count);
}

Value api_enter(Vm *vm, Value *arguments, UNUSED int count) {
    lua_State *state = api_state(vm, vm->running);
    lua_CFunction function = foreign_address(native_self(arguments));
    int results =
        vm->running == vm->main_coroutine ? function(state) : call_with_landing(state, function);
    const Value *top = vm->execution.top;
    if (UNLIKELY(state->closing.count > 0 || (vm->hook_events | vm->requests) ||
                 top > vm->execution.stack_ready))
        return leave_carefully(state, results);
    return vm_return(vm, top - results, (size_t)results);
}

static Native *foreign_new(Vm *vm, lua_CFunction function, int upvalue_count) {
    Native *native = native_new(vm, api_enter, (unsigned)upvalue_count + 1);
    native->upvalues[0] = value_from_small((intptr_t)function);
    return native;
}

Value api_function(Vm *vm, ForeignFunction *function) {
    Table *functions = api_state(vm, vm->main_coroutine)->api->functions;
    Value value = table_get_integer(vm, functions, (intptr_t)function);
    if (value == VALUE_NIL) {
        value = value_from_object(foreign_new(vm, function, 0));
        table_set_integer(vm, functions, (intptr_t)function, value);
    }
    return value;
}

void lua_pushcclosure(lua_State *state, lua_CFunction function, int upvalue_count) {
    if (upvalue_count == 0) {
        api_push(state, api_function(state->vm, function));
        return;
    }
    Native *native = foreign_new(state->vm, function, upvalue_count);
    for (int i = upvalue_count; i > 0; i--)
        native->upvalues[i] = api_pop(state);
    api_push_new(state, native);
}

/* From C. */

typedef struct Call {
    lua_State *state;
    int count, wanted;
    Value handler;
} Call;

static _Noreturn void pass_on(Vm *vm, Value error) {
    if (error == value_from_object(vm->memory_message))
        vm_raise_memory_error(vm);
    vm_raise(vm, error);
}

static bool is_idle(const lua_State *state) {
    return !state->coroutine->pair && state->coroutine->status == STATUS_OK;
}

/* Pushes the results on the running coroutine, and returns their number. */
static int call_on_idle(const Call *request) {
    Vm *vm = request->state->vm;
    if (!vm_reserve(vm, (size_t)request->count + 2))
        vm_error(vm, "stack overflow");
    const Value *values = api_stack(request->state)->top - request->count - 1;
    Value *call = vm_push(vm, request->handler);
    for (int i = 0; i <= request->count; i++)
        vm_push(vm, values[i]);
    int results = coroutine_call(vm, request->state->coroutine, call, request->count);
    if (results < 0)
        pass_on(vm, vm->error);
    move_down(call, vm->execution.top - results, results);
    vm->execution.top = call + results;
    return results;
}

/* The function and its arguments are replaced only once it has returned. */
static __attribute__((noinline)) void call_generally(Call request) {
    lua_State *state = request.state;
    const Value *arguments = api_stack(state)->top - request.count;
    int results = is_idle(state)
                      ? call_on_idle(&request)
                      : vm_call_pushing(state->vm, arguments[-1], arguments, request.count);
    api_receive(state, results, request.count + 1);
    if (request.wanted != LUA_MULTRET && request.wanted != results)
        lua_settop(state, lua_gettop(state) - results + request.wanted);
}

ALWAYS_INLINE void call(Vm *vm, Call request) {
    if (UNLIKELY((unsigned)request.wanted > 1 || !api_is_running(request.state))) {
        call_generally(request);
        return;
    }
    Value *top = vm->execution.top;
    Value *function = top - request.count - 1;
    if (vm->execution.position)
        __builtin_unreachable(); /* C runs in a native's frame */
    *function = frame_first_result(vm, top - FRAME_SAVED_POSITION,
                                   call_at(vm, top, 0, *function, function + 1, request.count));
    vm->execution.top = function + request.wanted;
}

static void call_protected(Vm *vm, void *context) {
    call(vm, *(const Call *)context);
}

/* A host may hand a state from one of its threads to another between calls. */
ALWAYS_INLINE bool is_on_new_thread(const Vm *vm) {
    return vm->native_depth == 0 && !stack_is_on_known_thread(vm->stack_pool);
}

ALWAYS_INLINE void follow_host(Vm *vm) {
    if (UNLIKELY(is_on_new_thread(vm)))
        stack_follow_thread(vm);
    api_apply_hooks(vm);
}

/* Whether the running C function's own barrier is the only one. */
static bool may_yield(const lua_State *state) {
    return api_is_running(state) && state->coroutine->resumer &&
           state->vm->execution.yield_barriers == 1;
}

static __attribute__((noinline)) void call_continuing(lua_State *state, int count, int wanted,
                                                      lua_KContext context,
                                                      lua_KFunction continuation) {
    follow_host(state->vm);
    bool continues = continuation && may_yield(state);
    uint64_t yield_count = state->yield_count;
    coroutine_forbid_yield(state->vm, -continues);
    call_generally((Call){state, count, wanted, VALUE_NIL});
    coroutine_forbid_yield(state->vm, continues);
    if (continues && state->yield_count != yield_count)
        land(state, continuation, LUA_YIELD, context);
}

void lua_callk(lua_State *state, int count, int wanted, lua_KContext context,
               lua_KFunction continuation) {
    if (UNLIKELY(continuation || state->vm->requests || is_on_new_thread(state->vm)))
        call_continuing(state, count, wanted, context, continuation);
    else
        call(state->vm, (Call){state, count, wanted, VALUE_NIL});
}

int api_status(const Vm *vm, Status status, Value error) {
    if (status == STATUS_OK)
        return LUA_OK;
    if (error == value_from_object(vm->memory_message))
        return LUA_ERRMEM;
    bool is_handler_failure = value_is(error, KIND_STRING) &&
                              strcmp(value_as_string(error)->bytes, "error in error handling") == 0;
    return is_handler_failure ? LUA_ERRERR : LUA_ERRRUN;
}

int lua_pcallk(lua_State *state, int count, int wanted, int handler_index, lua_KContext context,
               lua_KFunction continuation) {
    Vm *vm = state->vm;
    follow_host(vm);
    Value handler = handler_index ? api_value(state, handler_index) : VALUE_NIL;
    const Execution *stack = api_stack(state);
    ptrdiff_t kept = stack->top - stack->base - count - 1;
    bool continues = continuation && may_yield(state);
    uint64_t yield_count = state->yield_count;

    coroutine_forbid_yield(vm, -continues);
    Status outcome = vm_protect(vm, call_protected, &(Call){state, count, wanted, handler},
                                is_idle(state) ? VALUE_NIL : handler);
    coroutine_forbid_yield(vm, continues);

    int status = LUA_OK;
    if (outcome != STATUS_OK) {
        status = api_status(vm, outcome, vm->error);
        api_drop(state, lua_gettop(state) - (int)kept);
        api_push(state, vm->error);
    }
    /* As in lua5.4, an error goes to the continuation even if nothing has yielded. */
    if (continues && (status != LUA_OK || state->yield_count != yield_count))
        land(state, continuation, status == LUA_OK ? LUA_YIELD : status, context);
    return status;
}

int lua_error(lua_State *state) {
    api_apply_hooks(state->vm);
    pass_on(state->vm, api_pop(state));
}

/* Coroutines. */

int lua_yieldk(lua_State *state, int count, lua_KContext context, lua_KFunction continuation) {
    Vm *vm = state->vm;
    if (!api_is_running(state))
        vm_operation_error(vm, "attempt to yield across a C-call boundary");
    if (api_hidden_levels(state) > 0) {
        state->hook_wants_yield = true;
        return 0;
    }
    coroutine_forbid_yield(vm, -1);
    int received = coroutine_yield(vm, vm->execution.top - count, count);
    coroutine_forbid_yield(vm, 1);
    api_receive(state, received, count);
    land(state, continuation, continuation ? LUA_YIELD : received, context);
}

int lua_isyieldable(lua_State *state) {
    return api_is_running(state) ? may_yield(state)
                                 : coroutine_can_yield(state->vm, state->coroutine);
}

lua_State *lua_newthread(lua_State *state) {
    api_apply_hooks(state->vm);
    Coroutine *coroutine = coroutine_new(state->vm, VALUE_NIL);
    lua_State *thread = api_state(state->vm, coroutine);
    const Hook *hook = &state->coroutine->hook;
    hook_set(state->vm, coroutine, hook->function, api_is_hook(hook->function) ? hook->events : 0,
             hook->count);
    api_push_new(state, coroutine);
    return thread;
}

int lua_status(lua_State *state) {
    const Coroutine *coroutine = state->coroutine;
    if (coroutine == state->vm->main_coroutine && state->api->stand_in)
        coroutine = state->api->stand_in->coroutine;
    if (coroutine->state == COROUTINE_SUSPENDED)
        return LUA_YIELD;
    return api_status(state->vm, (Status)coroutine->status, coroutine->value);
}

/* The main thread has the host's own stack, which cannot be left in the middle of a call. */
static int resume_main(lua_State *main, int count, int *result_count) {
    Api *api = main->api;
    bool starts = lua_status(main) != LUA_YIELD;
    if (starts) {
        api->stand_in = lua_newthread(main);
        library_set(main->vm, api->functions, "stand-in", api_pop(main));
    }
    lua_xmove(main, api->stand_in, count + starts);
    int status = lua_resume(api->stand_in, NULL, count, result_count);
    lua_xmove(api->stand_in, main, *result_count);
    if (status != LUA_YIELD)
        api->stand_in = NULL;
    return status;
}

int lua_resume(lua_State *state, UNUSED lua_State *from, int count, int *result_count) {
    Vm *vm = state->vm;
    Coroutine *coroutine = state->coroutine;
    if (coroutine == vm->main_coroutine && api_is_running(state) && vm->native_depth == 0)
        return resume_main(state, count, result_count);
    follow_host(vm);
    const Value *arguments = api_stack(state)->top -= count;
    /* What it yielded last goes, whether or not C has popped it. */
    if (coroutine->state == COROUTINE_SUSPENDED)
        state->side.top = state->side.base;
    int results = coroutine_resume(vm, coroutine, arguments, count);
    if (coroutine->state == COROUTINE_DEAD)
        state->side.base = state->side.stack_start;
    if (results < 0) {
        api_push(state, vm->error);
        *result_count = 1;
        return api_status(vm, STATUS_ERROR, vm->error);
    }
    api_receive(state, results, 0);
    *result_count = results;
    return lua_status(state);
}

int lua_resetthread(lua_State *state) {
    Vm *vm = state->vm;
    CoroutineState now = coroutine_state(vm, state->coroutine);
    if (now == COROUTINE_RUNNING || now == COROUTINE_NORMAL) {
        lua_settop(state, 0);
        return LUA_OK;
    }
    Status status = coroutine_close(vm, state->coroutine);
    if (status != STATUS_OK)
        api_push(state, vm->error);
    return api_status(vm, status, vm->error);
}
