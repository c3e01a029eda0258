/* A lua_State: a coroutine as C code sees it. It is made when C first meets the coroutine, and
 * freed with it.
 *
 * The stack that C indexes is the innermost frame of the running coroutine, or of the main one.
 * Any other may have no frames, or have them copied out, so it gets a side stack instead. A call on
 * a coroutine without frames runs there. All else that runs Lua code does so on the running one.
 *
 * `stack` remembers which of these applies. A switch or a collection clears it, and finding it
 * again is the side stack's write barrier. So no pointer to a stack or slot may be used after
 * anything that can collect. */
#ifndef TVM_VM_API_STATE_H
#define TVM_VM_API_STATE_H

#include "vm/gc/collector.h"
#include "vm/runtime/stack_pool.h"

#pragma GCC visibility push(default)
#include <lua5.4/lauxlib.h>
#include <lua5.4/lua.h>
#include <lua5.4/lualib.h>
#pragma GCC visibility pop

enum { API_NAME_CACHE_SIZE = 256 };

/* What the lua_States of one Vm share. The main one owns it, and marks its tables. */
typedef struct Api {
    Table *names;     /* short strings, by the address of the C text that they were last made of */
    Table *functions; /* C functions without upvalues, by address, so that equal ones are one */
    Table *stock;     /* the standard modules by name, for luaopen_*; NULL if they are loaded */
    lua_State *unapplied_hooks; /* a list that signal handlers add to: see hooks.c */
    lua_State *stand_in;        /* what lua_resume runs in the main thread's place, or NULL */
    lua_CFunction panic;
    lua_Alloc allocator;
    void *allocator_data;
    lua_WarnFunction warn;
    void *warn_data;
    bool takes_warnings, warning_continues;
} Api;

/* What __builtin_setjmp fills in. */
typedef void *Landing[5];

struct lua_State {
    Execution *stack; /* only its base and top are used; NULL if it must be found again */
    Vm *vm;
    Api *api;
    Coroutine *coroutine;
    VECTOR(Value *) closing; /* the slots that lua_toclose has marked, innermost last */
    Execution side;

    /* For continuations: see calls.c. */
    VECTOR(Landing *) landings; /* of the active C functions, by vm->native_depth */
    uint64_t yield_count;
    lua_KFunction continuation;
    lua_KContext context;
    int status; /* for the continuation; or, without one, the number of results */
    struct {
        lua_Hook function;
        int mask, count;
        bool is_unapplied;
        lua_State *next_unapplied;
    } hook; /* as lua_sethook was last given it */
    bool hook_wants_yield;
};

lua_State *api_state_new(Vm *vm, Coroutine *coroutine);

ALWAYS_INLINE lua_State *api_state(Vm *vm, Coroutine *coroutine) {
    return LIKELY(coroutine->twin) ? coroutine->twin : api_state_new(vm, coroutine);
}

/* The rest is what the runtime tells and asks. */

void api_state_trace(lua_State *state);
void api_state_free(lua_State *state);

ALWAYS_INLINE void api_note_switch(Coroutine *from, Coroutine *to) {
    if (UNLIKELY(from->twin)) {
        from->twin->stack = NULL;
        from->twin->yield_count += from->state == COROUTINE_SUSPENDED;
    }
    if (UNLIKELY(to->twin))
        to->twin->stack = NULL;
}

void api_trace_unapplied_hooks(Vm *vm);
void api_apply_hooks_now(Vm *vm);

/* Puts into effect what lua_sethook has been asked for. */
ALWAYS_INLINE void api_apply_hooks(Vm *vm) {
    if (UNLIKELY(vm->requests & REQUEST_HOOKS))
        api_apply_hooks_now(vm);
}

/* An error has unwound the running coroutine to execution.top. */
void api_note_unwinding(Vm *vm);

/* The coroutine was closed. */
void api_note_closed(lua_State *state);

/* Whether a coroutine without frames has a function to start with on its side stack. */
static inline bool api_holds_body(const Coroutine *coroutine) {
    return !coroutine->pair && coroutine->twin && coroutine->status == STATUS_OK &&
           coroutine->twin->side.top != coroutine->twin->side.stack_start;
}

/* Makes that function the coroutine's. */
void api_take_body(Vm *vm, Coroutine *coroutine);

/* Calls the host's panic function, if it has one. */
void api_panic(Vm *vm, Value error);

/* Hands a piece of a warning to the host. False if it has not asked for them. */
bool api_warn(Vm *vm, const char *piece, bool continues);

#endif
