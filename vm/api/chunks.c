/* Loading and dumping chunks. */
#include "vm/api/stack.h"
#include "vm/bytecode/binary.h"
#include "vm/library/buffer.h"
#include "vm/library/library.h"

#include <stdlib.h>

/* Pushes what a library_load_* gave, and returns the status. */
static int push_loaded(lua_State *state, Value function, int failure) {
    Vm *vm = state->vm;
    bool lacks_memory = vm->error == value_from_object(vm->memory_message);
    api_push(state, function != VALUE_NIL ? function : vm->error);
    api_poll(vm);
    if (function != VALUE_NIL)
        return LUA_OK;
    return lacks_memory ? LUA_ERRMEM : failure;
}

int luaL_loadbufferx(lua_State *state, const char *text, size_t length, const char *name,
                     const char *mode) {
    stack_follow_thread(state->vm);
    return push_loaded(
        state, library_load_text(state->vm, length ? text : "", length, name ? name : "?", mode),
        LUA_ERRSYNTAX);
}

int luaL_loadstring(lua_State *state, const char *text) {
    return luaL_loadbufferx(state, text, strlen(text), text, NULL);
}

static bool starts_with(Value error, const char *start) {
    return value_is(error, KIND_STRING) &&
           strncmp(value_as_string(error)->bytes, start, strlen(start)) == 0;
}

int luaL_loadfilex(lua_State *state, const char *path, const char *mode) {
    Vm *vm = state->vm;
    stack_follow_thread(vm);
    Value function = library_load_file(vm, path, mode);
    bool is_unreadable = function == VALUE_NIL && (starts_with(vm->error, "cannot open ") ||
                                                   starts_with(vm->error, "cannot read "));
    return push_loaded(state, function, is_unreadable ? LUA_ERRFILE : LUA_ERRSYNTAX);
}

typedef struct Reading {
    lua_State *state;
    lua_Reader reader;
    void *data;
    Value text;
} Reading;

static void read_all(Vm *vm, void *context) {
    Reading *reading = context;
    Buffer text;
    buffer_start_rooted(&text, vm);
    size_t length = 0;
    for (const char *piece;
         (piece = reading->reader(reading->state, reading->data, &length)) && length > 0;)
        buffer_add(&text, piece, length);
    reading->text = buffer_finish(&text);
}

int lua_load(lua_State *state, lua_Reader reader, void *data, const char *name, const char *mode) {
    Vm *vm = state->vm;
    Value *top = vm->execution.top;
    Reading reading = {state, reader, data, VALUE_NIL};
    Status status = vm_protect(vm, read_all, &reading, VALUE_NIL);
    vm->execution.top = top;
    if (status != STATUS_OK)
        return push_loaded(state, VALUE_NIL, LUA_ERRRUN);
    const String *text = value_as_string(*vm_push(vm, reading.text));
    Value function = library_load_text(vm, text->bytes, text->length, name ? name : "?", mode);
    vm->execution.top = top;
    return push_loaded(state, function, LUA_ERRSYNTAX);
}

typedef struct Writing {
    lua_State *state;
    lua_Writer writer;
    void *data;
    char *bytes;
    size_t length;
    int result;
} Writing;

static void write_all(Vm *vm, void *context) {
    (void)vm;
    Writing *writing = context;
    writing->result =
        writing->writer(writing->state, writing->bytes, writing->length, writing->data);
}

int lua_dump(lua_State *state, lua_Writer writer, void *data, int strip) {
    Vm *vm = state->vm;
    Value function = api_peek(state, -1);
    if (!value_is(function, KIND_CLOSURE))
        return 1;
    Writing writing = {.state = state, .writer = writer, .data = data};
    writing.bytes =
        prototype_dump(value_as_closure(function)->routine->prototype, strip, &writing.length);
    Status status = vm_protect(vm, write_all, &writing, VALUE_NIL);
    free(writing.bytes);
    if (status == STATUS_OK)
        return writing.result;
    api_push(state, vm->error);
    return lua_error(state);
}
