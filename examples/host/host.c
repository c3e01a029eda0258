/* A program that embeds Lua: it gives a script one C function, and calls one Lua function.
 * docs/embedding.md says how to build it. With luaL_newstate, it would also link with liblua5.4. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <tvm.h>

static const char script[] = "function total(count)\n"
                             "  local sum = 0\n"
                             "  for item = 1, count do sum = sum + price(item) end\n"
                             "  return sum\n"
                             "end";

static int price(lua_State *state) {
    lua_pushinteger(state, luaL_checkinteger(state, 1) % 100);
    return 1;
}

/* The argument, if any, names a prediction log to write. */
int main(int argc, char **argv) {
    TvmOptions options = {.profile = "dynamic", .log = argc > 1 ? argv[1] : NULL};
    lua_State *state = tvm_newstate(&options);
    if (!state)
        return 1;
    luaL_openlibs(state);
    lua_register(state, "price", price);

    int status = luaL_dostring(state, script);
    if (status == LUA_OK) {
        lua_getglobal(state, "total");
        lua_pushinteger(state, 10000000);
        status = lua_pcall(state, 1, 1, 0);
    }
    fprintf(status == LUA_OK ? stdout : stderr, "%s\n", lua_tostring(state, -1));
    lua_close(state);
    return status != LUA_OK;
}
