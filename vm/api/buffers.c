/* luaL_Buffer. Modules compile its layout in. It holds one stack slot from start to end, which
 * keeps a userdata alive once the text has outgrown the buffer's own array. */
#include "vm/api/stack.h"

/* `slot` is the index of the buffer's. */
static char *reserve(luaL_Buffer *buffer, size_t more, int slot) {
    if (LIKELY(more <= buffer->size - buffer->n))
        return buffer->b + buffer->n;
    Vm *vm = buffer->L->vm;
    if (more > STRING_LENGTH_LIMIT - buffer->n)
        vm_error(vm, "buffer too large");
    size_t size = 2 * buffer->size > buffer->n + more ? 2 * buffer->size : buffer->n + more;
    Userdata *storage = userdata_new(vm, size < STRING_LENGTH_LIMIT ? size : STRING_LENGTH_LIMIT);
    buffer->b = memcpy(storage->bytes, buffer->b, buffer->n);
    buffer->size = storage->size;
    api_store(buffer->L, slot, value_from_object(storage));
    return buffer->b + buffer->n;
}

static void add(luaL_Buffer *buffer, const char *bytes, size_t length, int slot) {
    if (length == 0)
        return;
    memcpy(reserve(buffer, length, slot), bytes, length);
    buffer->n += length;
}

void luaL_buffinit(lua_State *state, luaL_Buffer *buffer) {
    buffer->L = state;
    buffer->b = buffer->init.b;
    buffer->size = sizeof buffer->init.b;
    buffer->n = 0;
    api_push(state, VALUE_TRUE);
}

char *luaL_buffinitsize(lua_State *state, luaL_Buffer *buffer, size_t size) {
    luaL_buffinit(state, buffer);
    return reserve(buffer, size, -1);
}

char *luaL_prepbuffsize(luaL_Buffer *buffer, size_t size) {
    return reserve(buffer, size, -1);
}

void luaL_addlstring(luaL_Buffer *buffer, const char *bytes, size_t length) {
    add(buffer, bytes, length, -1);
}

void luaL_addstring(luaL_Buffer *buffer, const char *text) {
    add(buffer, text, strlen(text), -1);
}

void luaL_addvalue(luaL_Buffer *buffer) {
    size_t length = 0;
    const char *bytes = lua_tolstring(buffer->L, -1, &length);
    add(buffer, bytes, length, -2);
    api_drop(buffer->L, 1);
}

void luaL_pushresult(luaL_Buffer *buffer) {
    const String *result = string_new(buffer->L->vm, buffer->b, buffer->n);
    api_drop(buffer->L, 1);
    api_push_new(buffer->L, result);
}

void luaL_pushresultsize(luaL_Buffer *buffer, size_t size) {
    buffer->n += size;
    luaL_pushresult(buffer);
}

void luaL_addgsub(luaL_Buffer *buffer, const char *text, const char *old, const char *new) {
    for (const char *found; *old && (found = strstr(text, old)); text = found + strlen(old)) {
        luaL_addlstring(buffer, text, (size_t)(found - text));
        luaL_addstring(buffer, new);
    }
    luaL_addstring(buffer, text);
}

const char *luaL_gsub(lua_State *state, const char *text, const char *old, const char *new) {
    luaL_Buffer buffer;
    luaL_buffinit(state, &buffer);
    luaL_addgsub(&buffer, text, old, new);
    luaL_pushresult(&buffer);
    return lua_tostring(state, -1);
}
