/* The C side of run.lua. Each function but `add` repeats an operation, and returns a sum. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lua.h>

enum { ITEMS = 1024 };

static int add(lua_State *state) {
    lua_pushinteger(state, luaL_checkinteger(state, 1) + luaL_checkinteger(state, 2));
    return 1;
}

static lua_Integer pop_integer(lua_State *state) {
    lua_Integer integer = lua_tointeger(state, -1);
    lua_pop(state, 1);
    return integer;
}

/* All of these take the number of repetitions, then a function or a table. */

static int call(lua_State *state) {
    lua_Integer sum = 0;
    int protects = lua_toboolean(state, 3);
    for (lua_Integer i = luaL_checkinteger(state, 1); i > 0; i--) {
        lua_pushvalue(state, 2);
        lua_pushinteger(state, sum);
        lua_pushinteger(state, i);
        if (!protects)
            lua_call(state, 2, 1);
        else if (lua_pcall(state, 2, 1, 0) != LUA_OK)
            return lua_error(state);
        sum = pop_integer(state);
    }
    lua_pushinteger(state, sum);
    return 1;
}

static int items(lua_State *state) {
    lua_Integer sum = 0;
    for (lua_Integer i = luaL_checkinteger(state, 1); i > 0; i--) {
        lua_geti(state, 2, i % ITEMS + 1);
        sum += pop_integer(state);
        lua_pushinteger(state, i);
        lua_seti(state, 2, i % ITEMS + 1);
    }
    lua_pushinteger(state, sum);
    return 1;
}

static int fields(lua_State *state) {
    lua_Integer sum = 0;
    for (lua_Integer i = luaL_checkinteger(state, 1); i > 0; i--) {
        lua_getfield(state, 2, "width");
        sum += pop_integer(state);
        lua_pushinteger(state, i);
        lua_setfield(state, 2, "height");
    }
    lua_pushinteger(state, sum);
    return 1;
}

static int traverse(lua_State *state) {
    lua_Integer sum = 0;
    for (lua_Integer left = luaL_checkinteger(state, 1); left > 0;)
        for (lua_pushnil(state); lua_next(state, 2); left--)
            sum += pop_integer(state);
    lua_pushinteger(state, sum);
    return 1;
}

int luaopen_crossing(lua_State *state);

int luaopen_crossing(lua_State *state) {
    static const luaL_Reg functions[] = {
        {"add", add},       {"call", call},         {"items", items},
        {"fields", fields}, {"traverse", traverse}, {NULL, NULL},
    };
    luaL_newlib(state, functions);
    return 1;
}
