/* Registering modules, and opening the standard ones. */
#include "vm/api/libraries.h"

#include "vm/api/stack.h"
#include "vm/library/modules.h"

/* Its key in the stock. */
#define STRING_METATABLE "string metatable"

void luaL_setfuncs(lua_State *state, const luaL_Reg *functions, int upvalue_count) {
    luaL_checkstack(state, upvalue_count, "too many upvalues");
    int table = lua_gettop(state) - upvalue_count;
    for (; functions->name; functions++) {
        if (functions->func) {
            for (int i = 1; i <= upvalue_count; i++)
                lua_pushvalue(state, table + i);
            lua_pushcclosure(state, functions->func, upvalue_count);
        } else {
            api_push(state, VALUE_FALSE);
        }
        lua_setfield(state, table, functions->name);
    }
    lua_settop(state, table);
}

int luaL_getsubtable(lua_State *state, int index, const char *name) {
    int table = lua_absindex(state, index);
    if (lua_getfield(state, table, name) == LUA_TTABLE)
        return true;
    api_store(state, -1, value_from_object(table_new_dictionary(state->vm)));
    lua_pushvalue(state, -1);
    lua_setfield(state, table, name);
    return false;
}

void luaL_requiref(lua_State *state, const char *name, lua_CFunction open, int is_global) {
    luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    int loaded = lua_gettop(state);
    lua_getfield(state, loaded, name);
    if (!lua_toboolean(state, -1)) {
        lua_pushcfunction(state, open);
        lua_pushstring(state, name);
        lua_call(state, 1, 1);
        lua_pushvalue(state, -1);
        lua_setfield(state, loaded, name);
    }
    lua_copy(state, -1, loaded);
    lua_settop(state, loaded);
    if (is_global) {
        lua_pushvalue(state, loaded);
        lua_setglobal(state, name);
    }
}

void api_withhold_libraries(lua_State *state) {
    Vm *vm = state->vm;
    Table *stock = state->api->stock = table_new_dictionary(vm);
    gc_remember(vm, &state->coroutine->header);
    Table *loaded = library_registered_table(vm, REGISTRY_LOADED);
    Value pair[2];
    for (int64_t position = 0; (position = table_iterate(vm, loaded, position, pair));) {
        table_set(vm, stock, pair[0], pair[1]);
        table_set(vm, loaded, pair[0], VALUE_NIL);
    }
    library_set(vm, stock, STRING_METATABLE, value_from_object(vm->kind_metatables[KIND_STRING]));
    value_set_metatable(vm, library_text(vm, ""), NULL);
    api_push(state, value_from_object(table_new_dictionary(vm)));
    lua_rawseti(state, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
}

static Value stocked(lua_State *state, const char *name) {
    Vm *vm = state->vm;
    Table *stock = state->api->stock;
    return library_get(vm, stock ? stock : library_registered_table(vm, REGISTRY_LOADED), name);
}

static int push_module(lua_State *state, const char *name) {
    api_push(state, stocked(state, name));
    return 1;
}

/* Makes global what the library had put there, besides modules: `require`, or all the rest. */
static void restore_globals(lua_State *state, bool wants_require) {
    Vm *vm = state->vm;
    if (!state->api->stock)
        return;
    Table *original = value_as_table(stocked(state, LUA_GNAME));
    Value require = library_text(vm, "require");
    Value pair[2];
    for (int64_t position = 0; (position = table_iterate(vm, original, position, pair));)
        if (!value_is(pair[1], KIND_TABLE) && (pair[0] == require) == wants_require)
            table_set(vm, vm->globals, pair[0], pair[1]);
}

int luaopen_base(lua_State *state) {
    Vm *vm = state->vm;
    restore_globals(state, false);
    library_set(vm, vm->globals, LUA_GNAME, value_from_object(vm->globals));
    api_push(state, value_from_object(vm->globals));
    return 1;
}

int luaopen_package(lua_State *state) {
    restore_globals(state, true);
    return push_module(state, LUA_LOADLIBNAME);
}

int luaopen_string(lua_State *state) {
    Vm *vm = state->vm;
    if (state->api->stock)
        value_set_metatable(vm, library_text(vm, ""),
                            value_as_table(stocked(state, STRING_METATABLE)));
    return push_module(state, LUA_STRLIBNAME);
}

int luaopen_coroutine(lua_State *state) {
    return push_module(state, LUA_COLIBNAME);
}

int luaopen_table(lua_State *state) {
    return push_module(state, LUA_TABLIBNAME);
}

int luaopen_io(lua_State *state) {
    return push_module(state, LUA_IOLIBNAME);
}

int luaopen_os(lua_State *state) {
    return push_module(state, LUA_OSLIBNAME);
}

int luaopen_math(lua_State *state) {
    return push_module(state, LUA_MATHLIBNAME);
}

int luaopen_utf8(lua_State *state) {
    return push_module(state, LUA_UTF8LIBNAME);
}

int luaopen_debug(lua_State *state) {
    return push_module(state, LUA_DBLIBNAME);
}

void luaL_openlibs(lua_State *state) {
    static const luaL_Reg modules[] = {
        {LUA_GNAME, luaopen_base},          {LUA_LOADLIBNAME, luaopen_package},
        {LUA_COLIBNAME, luaopen_coroutine}, {LUA_TABLIBNAME, luaopen_table},
        {LUA_IOLIBNAME, luaopen_io},        {LUA_OSLIBNAME, luaopen_os},
        {LUA_STRLIBNAME, luaopen_string},   {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8},    {LUA_DBLIBNAME, luaopen_debug},
    };
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        luaL_requiref(state, modules[i].name, modules[i].func, true);
        api_drop(state, 1);
    }
}
