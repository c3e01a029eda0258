/* A host's state: a run as the command line would start it, behind Lua's API. */
#include "vm/api/libraries.h"

#include "cli/message.h"
#include "cli/run.h"

#include <stdlib.h>

#pragma GCC visibility push(default)
#include "embed/tvm.h"
#pragma GCC visibility pop

/* The state owns the copies of its options' texts. */
static const char *copy_of(const char *text) {
    return text ? memory_copy_text(text) : NULL;
}

static void free_texts(const Options *options) {
    free((char *)options->log_path);
    free((char *)options->cache.named);
    free((char *)options->jit.worker_path);
}

static bool choose_mode(Options *options, const char *name) {
    for (Mode mode = 0; mode < MODE_COUNT; mode++) {
        if (strcmp(mode_names[mode], name) == 0) {
            options->mode = mode;
            return true;
        }
    }
    message_error("the profile must be random, dynamic, static or none, not '%s'", name);
    return false;
}

lua_State *tvm_newstate(const TvmOptions *given) {
    const TvmOptions chosen = given ? *given : (TvmOptions){0};
    Options options = options_default();
    if (chosen.profile && !choose_mode(&options, chosen.profile))
        return NULL;
    options.log_path = copy_of(chosen.log);
    options.cache.named = copy_of(chosen.cache ? chosen.cache : "off");
    options.jit.worker_path = copy_of(chosen.worker);
    if (chosen.log)
        cache_choice_note_option(&options.cache, "log", chosen.log);
    Vm *vm = run_open(&options);
    if (!vm) {
        free_texts(&options);
        return NULL;
    }
    lua_State *state = api_state(vm, vm->main_coroutine);
    api_withhold_libraries(state);
    return state;
}

void tvm_interrupt(lua_State *state) {
    vm_request(state->vm, REQUEST_INTERRUPT);
}

lua_State *luaL_newstate(void) {
    return tvm_newstate(NULL);
}

lua_State *lua_newstate(lua_Alloc allocator, void *data) {
    lua_State *state = tvm_newstate(NULL);
    if (state && !heap_set_lender(state->vm, allocator, data)) {
        lua_close(state);
        return NULL;
    }
    if (state)
        lua_setallocf(state, allocator, data);
    return state;
}

void lua_close(lua_State *state) {
    Options options = *run_options(state->vm);
    stack_follow_thread(state->vm);
    run_close(state->vm);
    free_texts(&options);
}
