/* The auxiliary library's metatables, references and results of system calls. */
#include "vm/api/stack.h"
#include "vm/library/arguments.h"
#include "vm/library/modules.h"
#include "vm/library/stream.h"
#include "vm/object/class.h"

#include <errno.h>

/* Metatables. */

int luaL_newmetatable(lua_State *state, const char *type) {
    if (luaL_getmetatable(state, type) != LUA_TNIL)
        return false;
    Vm *vm = state->vm;
    Table *metatable = table_new_dictionary(vm);
    Value name = library_text(vm, type);
    library_set(vm, metatable, "__name", name);
    table_set(vm, vm->registry, name, value_from_object(metatable));
    api_store(state, -1, value_from_object(metatable));
    return true;
}

void luaL_setmetatable(lua_State *state, const char *type) {
    luaL_getmetatable(state, type);
    lua_setmetatable(state, -2);
}

int luaL_getmetafield(lua_State *state, int index, const char *name) {
    Vm *vm = state->vm;
    Table *metatable = value_metatable(vm, api_value(state, index));
    Value field =
        metatable ? table_get(vm, metatable, value_from_object(api_name(state, name))) : VALUE_NIL;
    return field == VALUE_NIL ? LUA_TNIL : api_push_typed(state, field);
}

int luaL_callmeta(lua_State *state, int index, const char *name) {
    Value object = api_value(state, index);
    if (luaL_getmetafield(state, index, name) == LUA_TNIL)
        return false;
    api_push(state, object);
    lua_call(state, 1, 1);
    return true;
}

lua_Integer luaL_len(lua_State *state, int index) {
    Vm *vm = state->vm;
    int64_t length = 0;
    if (!value_to_integer(value_to_number(vm, operator_length(vm, api_value(state, index))),
                          &length))
        vm_error(vm, "object length is not an integer");
    return length;
}

const char *luaL_tolstring(lua_State *state, int index, size_t *length) {
    api_push_new(state, value_to_string(state->vm, api_value(state, index)));
    return lua_tolstring(state, -1, length);
}

/* References. The free ones form a list, so the table never has a hole. */

/* The key of the first free one; zero ends the list. */
enum { FREE_REFERENCES = 0 };

int luaL_ref(lua_State *state, int index) {
    Vm *vm = state->vm;
    Table *table = value_as_table(api_peek(state, index));
    Value value = api_pop(state);
    if (value == VALUE_NIL)
        return LUA_REFNIL;
    Value first = table_get_integer(vm, table, FREE_REFERENCES);
    int64_t reference = value_is_small(first) ? value_as_small(first) : 0;
    if (reference != 0)
        table_set_integer(vm, table, FREE_REFERENCES, table_get_integer(vm, table, reference));
    else
        reference = table_length(table) + 1;
    table_set_integer(vm, table, reference, value);
    return (int)reference;
}

void luaL_unref(lua_State *state, int index, int reference) {
    if (reference <= 0)
        return;
    Vm *vm = state->vm;
    Table *table = value_as_table(api_peek(state, index));
    Value first = table_get_integer(vm, table, FREE_REFERENCES);
    table_set_integer(vm, table, reference, value_is_small(first) ? first : value_from_small(0));
    table_set_integer(vm, table, FREE_REFERENCES, value_from_small(reference));
}

/* Files and commands. The library's natives make these results, each in a frame of its own. */

static int push_results(lua_State *state, NativeFunction *function, Value first, Value second) {
    Vm *vm = state->vm;
    int count =
        vm_call_pushing(vm, library_native(vm, function, VALUE_NIL), (Value[]){first, second}, 2);
    api_receive(state, count, 0);
    return count;
}

static Value describe_failure(Vm *vm, Value *arguments, int count) {
    const char *path = argument_text_or(vm, arguments, count, 2, NULL);
    errno = (int)argument_integer(vm, arguments, count, 1);
    return library_system_result(vm, false, path);
}

int luaL_fileresult(lua_State *state, int succeeded, const char *path) {
    Value number = value_from_small(errno);
    if (!succeeded)
        return push_results(state, describe_failure, number,
                            path ? library_text(state->vm, path) : VALUE_NIL);
    api_push(state, VALUE_TRUE);
    return 1;
}

static Value describe_command(Vm *vm, Value *arguments, int count) {
    return library_command_result(vm, (int)argument_integer(vm, arguments, count, 1));
}

int luaL_execresult(lua_State *state, int status) {
    return status == -1
               ? luaL_fileresult(state, false, NULL)
               : push_results(state, describe_command, value_from_small(status), VALUE_NIL);
}

_Static_assert(offsetof(Stream, file) == offsetof(luaL_Stream, f) &&
                   offsetof(Stream, close) == offsetof(luaL_Stream, closef),
               "a Stream begins as a luaL_Stream");

static Value close_file(Vm *vm, Value *arguments, int count) {
    Stream *stream = value_to_stream(argument_at(arguments, count, 1));
    if (!stream || !stream->file)
        argument_type_error(vm, arguments, count, 1, LUA_FILEHANDLE);
    stream->close = api_close_file; /* the caller has cleared it, by the manual's rule */
    return stream_close(vm, stream);
}

int api_close_file(lua_State *state) {
    return push_results(state, close_file, api_value(state, 1), VALUE_NIL);
}
