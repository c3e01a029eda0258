/* A host that uses what tvm.h adds: a cache in the folder "cache", and an interrupt. */
#include "embed/tvm.h"

#include <lua5.4/lauxlib.h>
#include <signal.h>

static lua_State *volatile interruptible;

static void interrupt(int signal_number) {
    (void)signal_number;
    tvm_interrupt(interruptible); // NOLINT(bugprone-signal-handler): it only sets two words
}

static int signal_self(lua_State *state) {
    (void)state;
    return raise(SIGUSR1);
}

int main(void) {
    if (tvm_newstate(&(TvmOptions){.profile = "psychic"}))
        return 1;
    lua_State *state = interruptible = tvm_newstate(&(TvmOptions){.cache = "cache"});
    signal(SIGUSR1, interrupt);
    lua_register(state, "signal_self", signal_self);
    (void)luaL_dostring(state, "local n = 0 for i = 1, 1e3 do n = n + i % 3 end "
                               "signal_self() while true do end");
    puts(lua_tostring(state, -1));
    lua_close(state);
    return 0;
}
