/* A C module that hands Lua's API to the scripts in tests/lua/api. They also pass under lua5.4. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lua.h>
#include <stdint.h>

static int integer_at(lua_State *state, int position) {
    return (int)luaL_checkinteger(state, position);
}

/* Values. */

static int light(lua_State *state) {
    lua_pushlightuserdata(state, (void *)(intptr_t)luaL_checkinteger(state, 1));
    return 1;
}

static int address(lua_State *state) {
    lua_pushinteger(state, (intptr_t)lua_touserdata(state, 1));
    return 1;
}

static int same_function(lua_State *state) {
    lua_pushcfunction(state, light);
    lua_pushboolean(state, lua_tocfunction(state, -1) == light);
    return 2;
}

/* box(user values) */
static int box(lua_State *state) {
    *(int *)lua_newuserdatauv(state, sizeof(int), integer_at(state, 1)) = 7;
    luaL_setmetatable(state, "probe.box");
    return 1;
}

static int unbox(lua_State *state) {
    lua_pushinteger(state, *(int *)luaL_checkudata(state, 1, "probe.box"));
    return 1;
}

static int append_to_upvalue(lua_State *state) {
    lua_pushvalue(state, lua_upvalueindex(1));
    lua_pushvalue(state, 1);
    lua_concat(state, 2);
    lua_copy(state, -1, lua_upvalueindex(1));
    lua_pushinteger(state, lua_type(state, lua_upvalueindex(2)));
    return 2;
}

static int appender(lua_State *state) {
    lua_pushcclosure(state, append_to_upvalue, 1);
    return 1;
}

static int rotate(lua_State *state) {
    lua_rotate(state, 2, integer_at(state, 1));
    lua_remove(state, 1);
    return lua_gettop(state);
}

static int arith(lua_State *state) {
    lua_arith(state, integer_at(state, 1));
    return 1;
}

static int format(lua_State *state) {
    lua_pushfstring(state, "%s %d %I %f %c %U %%", "a", -1, (lua_Integer)1 << 60, 2.0, 'x',
                    0x20ACL);
    return 1;
}

static int many(lua_State *state) {
    int count = integer_at(state, 1);
    luaL_checkstack(state, count, "many");
    for (int i = 1; i <= count; i++)
        lua_pushfstring(state, "%d", i);
    return count;
}

/* Joins the results of calling the function with 1, 2, ... until it gives nil. */
static int join(lua_State *state) {
    luaL_Buffer buffer;
    luaL_buffinit(state, &buffer);
    for (int i = 1;; i++) {
        lua_pushvalue(state, 1);
        lua_pushinteger(state, i);
        lua_call(state, 1, 1);
        if (lua_isnil(state, -1))
            break;
        luaL_addvalue(&buffer);
        luaL_addchar(&buffer, ',');
    }
    lua_pop(state, 1);
    luaL_pushresult(&buffer);
    return 1;
}

/* Tables. */

static int copy(lua_State *state) {
    lua_settop(state, 2);
    for (lua_pushnil(state); lua_next(state, 1);) {
        if (lua_isinteger(state, -2)) {
            lua_seti(state, 2, lua_tointeger(state, -2));
        } else if (lua_type(state, -2) == LUA_TSTRING) {
            lua_setfield(state, 2, lua_tostring(state, -2));
        } else {
            lua_pushvalue(state, -2);
            lua_insert(state, -2);
            lua_settable(state, 2);
        }
    }
    return 1;
}

static int field(lua_State *state) {
    lua_pushinteger(state, lua_getfield(state, 1, luaL_checkstring(state, 2)));
    return 2;
}

static int reference(lua_State *state) {
    lua_pushinteger(state, luaL_ref(state, LUA_REGISTRYINDEX));
    return 1;
}

static int release(lua_State *state) {
    lua_rawgeti(state, LUA_REGISTRYINDEX, integer_at(state, 1));
    luaL_unref(state, LUA_REGISTRYINDEX, integer_at(state, 1));
    return 1;
}

/* Calls. A continuation returns the stack, then the status and the context. */

static int finish(lua_State *state, int status, lua_KContext context) {
    lua_pushinteger(state, status);
    lua_pushinteger(state, context);
    return lua_gettop(state);
}

static int call(lua_State *state) {
    lua_call(state, lua_gettop(state) - 1, LUA_MULTRET);
    return lua_gettop(state);
}

static int callk(lua_State *state) {
    lua_callk(state, lua_gettop(state) - 1, 2, 1, finish);
    return finish(state, LUA_OK, 0);
}

/* pcallk(handler or nil, function, ...) */
static int pcallk(lua_State *state) {
    int handler = !lua_isnil(state, 1);
    return finish(state, lua_pcallk(state, lua_gettop(state) - 2, 1, handler, 1, finish), 0);
}

static int yield(lua_State *state) {
    return lua_yield(state, lua_gettop(state));
}

static int count_down(lua_State *state, int status, lua_KContext left) {
    if (left == 0)
        return finish(state, status, left);
    lua_pushinteger(state, left);
    return lua_yieldk(state, 1, left - 1, count_down);
}

static int yieldk(lua_State *state) {
    return count_down(state, LUA_OK, integer_at(state, 1));
}

/* closing(first, second, function): the second is closed before the call. */
static int closing(lua_State *state) {
    lua_toclose(state, 1);
    lua_pushvalue(state, 2);
    lua_toclose(state, -1);
    lua_pop(state, 1);
    lua_call(state, 0, 1);
    return 1;
}

/* Threads. */

static int thread(lua_State *state) {
    lua_State *created = lua_newthread(state);
    lua_insert(state, 1);
    lua_xmove(state, created, lua_gettop(state) - 1);
    return 1;
}

/* Returns the status, and what is passed. */
static int resume(lua_State *state) {
    lua_State *other = lua_tothread(state, 1);
    int count = lua_gettop(state) - 1;
    lua_xmove(state, other, count);
    int status = lua_resume(other, state, count, &count);
    count = status > LUA_YIELD ? 1 : count;
    lua_pushinteger(state, status);
    lua_xmove(other, state, count);
    return count + 1;
}

static int reset(lua_State *state) {
    lua_pushinteger(state, lua_resetthread(lua_tothread(state, 1)));
    return 1;
}

/* call_on(thread, function) */
static int call_on(lua_State *state) {
    lua_State *other = lua_tothread(state, 1);
    lua_xmove(state, other, 1);
    lua_pushinteger(state, lua_pcall(other, 0, 2, 0));
    int count = lua_tointeger(state, -1) == LUA_OK ? 2 : 1;
    lua_xmove(other, state, count);
    return count + 1;
}

static int extra_space(lua_State *state) {
    lua_Integer *space = lua_getextraspace(state);
    *space = luaL_optinteger(state, 1, *space);
    lua_pushinteger(state, *space);
    return 1;
}

/* Debugging. */

static void yield_from_hook(lua_State *state, lua_Debug *record) {
    lua_getinfo(state, "l", record);
    lua_pushinteger(state, record->currentline);
    lua_setglobal(state, "hooked_line");
    lua_yield(state, 0);
}

static int preempt(lua_State *state) {
    lua_sethook(lua_tothread(state, 1), yield_from_hook, LUA_MASKLINE, 0);
    return 0;
}

static int caller(lua_State *state) {
    lua_Debug record;
    lua_getstack(state, 1, &record);
    lua_getinfo(state, "Slf", &record);
    lua_pushstring(state, record.what);
    lua_pushinteger(state, record.currentline - record.linedefined);
    lua_pushstring(state, lua_getlocal(state, &record, 1));
    return 5;
}

/* Chunks and files. */

static const char *read_byte(lua_State *state, void *next, size_t *size) {
    size_t length = 0;
    const char *text = lua_tolstring(state, 1, &length);
    *size = *(size_t *)next < length;
    return text + (*(size_t *)next)++;
}

static int load(lua_State *state) {
    size_t next = 0;
    lua_pushinteger(state, lua_load(state, read_byte, &next, "=probe", NULL));
    return 2;
}

static int write_piece(lua_State *state, const void *bytes, size_t size, void *data) {
    (void)data;
    lua_pushlstring(state, bytes, size);
    return !lua_checkstack(state, LUA_MINSTACK);
}

static int dump(lua_State *state) {
    lua_dump(state, write_piece, NULL, 0);
    lua_concat(state, lua_gettop(state) - 1);
    return 1;
}

static int close_file(lua_State *state) {
    fclose(((luaL_Stream *)luaL_checkudata(state, 1, LUA_FILEHANDLE))->f);
    lua_pushliteral(state, "closed in C");
    return 1;
}

static int file(lua_State *state) {
    luaL_Stream *stream = lua_newuserdatauv(state, sizeof *stream, 0);
    *stream = (luaL_Stream){tmpfile(), close_file};
    luaL_setmetatable(state, LUA_FILEHANDLE);
    return 1;
}

static int close_through_closef(lua_State *state) {
    luaL_Stream *stream = luaL_checkudata(state, 1, LUA_FILEHANDLE);
    lua_CFunction close = stream->closef;
    stream->closef = NULL;
    return close(state);
}

int luaopen_probe(lua_State *state);

int luaopen_probe(lua_State *state) {
#define ENTRY(name)                                                                                \
    { #name, name }
    // clang-format off
    static const luaL_Reg functions[] = {
        ENTRY(light), ENTRY(address), ENTRY(same_function), ENTRY(box), ENTRY(unbox),
        ENTRY(appender), ENTRY(rotate), ENTRY(arith), ENTRY(format), ENTRY(many), ENTRY(join),
        ENTRY(copy), ENTRY(field), ENTRY(reference), ENTRY(release), ENTRY(call), ENTRY(callk),
        ENTRY(pcallk), ENTRY(yield), ENTRY(yieldk), ENTRY(closing), ENTRY(thread), ENTRY(resume),
        ENTRY(reset), ENTRY(call_on), ENTRY(extra_space), ENTRY(preempt), ENTRY(caller),
        ENTRY(load), ENTRY(dump), ENTRY(file), ENTRY(close_through_closef), {NULL, NULL},
    };
    // clang-format on
    luaL_newmetatable(state, "probe.box");
    luaL_newlib(state, functions);
    return 1;
}
