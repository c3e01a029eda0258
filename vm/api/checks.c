/* The auxiliary library's checks of arguments, and its errors. */
#include "vm/api/stack.h"
#include "vm/library/arguments.h"
#include "vm/library/library.h"
#include "vm/object/class.h"

void luaL_where(lua_State *state, int level) {
    lua_Debug record;
    if (lua_getstack(state, level, &record) && lua_getinfo(state, "Sl", &record) &&
        record.currentline > 0)
        lua_pushfstring(state, "%s:%d: ", record.short_src, record.currentline);
    else
        lua_pushliteral(state, "");
}

int luaL_error(lua_State *state, const char *format, ...) {
    luaL_where(state, 1);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(state, format, arguments);
    va_end(arguments);
    lua_concat(state, 2);
    return lua_error(state);
}

void luaL_traceback(lua_State *state, lua_State *traced, const char *message, int level) {
    Vm *vm = state->vm;
    api_push_new(state, library_traceback(vm, traced->coroutine,
                                          message ? string_from_text(vm, message) : NULL,
                                          (int64_t)level + api_hidden_levels(traced)));
}

int luaL_argerror(lua_State *state, int position, const char *reason) {
    argument_error(state->vm, position, reason ? reason : "(null)");
}

int luaL_typeerror(lua_State *state, int position, const char *expected) {
    Value value = api_peek(state, position);
    argument_wrong_type(state->vm, position, expected, value == API_NONE ? NULL : &value);
}

void luaL_checkversion_(lua_State *state, lua_Number version, size_t sizes) {
    if (sizes != LUAL_NUMSIZES)
        luaL_error(state, "core and library have incompatible numeric types");
    if (version != LUA_VERSION_NUM)
        luaL_error(state, "version mismatch: app. needs Lua %f, library provides %f", version,
                   lua_version(state));
}

void luaL_checkstack(lua_State *state, int slots, const char *message) {
    if (lua_checkstack(state, slots))
        return;
    if (message)
        vm_error(state->vm, "stack overflow (%s)", message);
    vm_error(state->vm, "stack overflow");
}

void luaL_checkany(lua_State *state, int position) {
    argument_check(state->vm, api_peek(state, position) != API_NONE, position, "value expected");
}

void luaL_checktype(lua_State *state, int position, int type) {
    if (lua_type(state, position) != type)
        luaL_typeerror(state, position, lua_typename(state, type));
}

static bool is_omitted(lua_State *state, int position) {
    return api_value(state, position) == VALUE_NIL;
}

static __attribute__((noinline)) lua_Number convert_to_float(lua_State *state, int position) {
    int is_number = false;
    lua_Number number = lua_tonumberx(state, position, &is_number);
    if (!is_number)
        luaL_typeerror(state, position, "number");
    return number;
}

lua_Number luaL_checknumber(lua_State *state, int position) {
    Value value;
    return api_peek_quickly(state, position, &value) && value >= VALUE_FLOAT_OFFSET
               ? value_as_number(value)
               : convert_to_float(state, position);
}

lua_Number luaL_optnumber(lua_State *state, int position, lua_Number otherwise) {
    return is_omitted(state, position) ? otherwise : luaL_checknumber(state, position);
}

static __attribute__((noinline)) lua_Integer convert_to_integer(lua_State *state, int position) {
    int is_integer = false;
    lua_Integer integer = lua_tointegerx(state, position, &is_integer);
    if (!is_integer) {
        convert_to_float(state, position);
        argument_error(state->vm, position, "number has no integer representation");
    }
    return integer;
}

lua_Integer luaL_checkinteger(lua_State *state, int position) {
    Value value;
    return api_peek_quickly(state, position, &value) && value_is_small(value)
               ? value_as_small(value)
               : convert_to_integer(state, position);
}

lua_Integer luaL_optinteger(lua_State *state, int position, lua_Integer otherwise) {
    return is_omitted(state, position) ? otherwise : luaL_checkinteger(state, position);
}

const char *luaL_checklstring(lua_State *state, int position, size_t *length) {
    const char *text = lua_tolstring(state, position, length);
    if (!text)
        luaL_typeerror(state, position, "string");
    return text;
}

const char *luaL_optlstring(lua_State *state, int position, const char *otherwise, size_t *length) {
    if (!is_omitted(state, position))
        return luaL_checklstring(state, position, length);
    if (length)
        *length = otherwise ? strlen(otherwise) : 0;
    return otherwise;
}

int luaL_checkoption(lua_State *state, int position, const char *otherwise,
                     const char *const options[]) {
    const char *given =
        otherwise ? luaL_optstring(state, position, otherwise) : luaL_checkstring(state, position);
    return argument_find_option(state->vm, position, given, options);
}

void *luaL_testudata(lua_State *state, int position, const char *type) {
    Vm *vm = state->vm;
    Value value = api_peek(state, position);
    const Table *metatable = value_is(value, KIND_USERDATA) ? value_metatable(vm, value) : NULL;
    return metatable && value_from_object(metatable) ==
                            table_get(vm, vm->registry, value_from_object(api_name(state, type)))
               ? value_address(value)
               : NULL;
}

void *luaL_checkudata(lua_State *state, int position, const char *type) {
    void *bytes = luaL_testudata(state, position, type);
    if (!bytes)
        luaL_typeerror(state, position, type);
    return bytes;
}
