/* The states that inputs run in. They last as long as the process, since opening one costs more
 * than most inputs do. */
#include "tests/fuzz/target.h"

#include "vm/gc/collector.h"
#include "vm/interpreter/interpreter.h"
#include "vm/library/library.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"

#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <stdlib.h>

enum {
    MEMORY_LIMIT = 8 << 20,
    /* Calls and back edges that an input may make. */
    EVENT_BUDGET = 100,
    /* Naming a slot walks the function, so only the top few are named at each instruction. */
    DESCRIBED_SLOTS = 2,
};

static Vm *state;
static int events_left;

void target_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

static int32_t spend_event(Vm *vm, Routine *routine, uint32_t header) {
    (void)routine, (void)header;
    if (--events_left < 0)
        vm_request(vm, REQUEST_INTERRUPT);
    return 1;
}

static void inspect(Vm *vm, Routine *routine, FILE *sink) {
    const Prototype *prototype = routine->prototype;
    prototype_disassemble(prototype, sink);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        unsigned depth = prototype->depths[pc];
        for (unsigned down = 1; down <= depth && down <= DESCRIBED_SLOTS; down++)
            prototype_describe_slot(prototype, pc, depth - down, &(const char *){NULL});
    }
    routine_quicken(vm, routine);
    for (uint32_t i = 0; i < prototype->child_count; i++)
        inspect(vm, routine_child(vm, routine, i), sink);
}

static void inspect_and_run(Vm *vm, void *main) {
    static FILE *sink;
    if (!sink)
        sink = fopen("/dev/null", "we");
    Closure *closure = closure_from_chunk(vm, main, value_from_object(table_new_dictionary(vm)));
    inspect(vm, closure->routine, sink);
    Value arguments[] = {value_from_small(3), value_from_object(table_new_dictionary(vm)),
                         value_from_object(closure)};
    vm_call(vm, value_from_object(closure), arguments, COUNT_OF(arguments));
}

void target_exercise(Prototype *main) {
    if (!state) {
        state = vm_new();
        state->callbacks.hot = spend_event;
        heap_set_limit(state, MEMORY_LIMIT);
    }
    events_left = EVENT_BUDGET;
    vm_protect(state, inspect_and_run, main, VALUE_NIL);
    vm_take_request(state, REQUEST_INTERRUPT);
    gc_collect(state, COLLECT_FULL);
}

typedef struct Call {
    Value function;
    const char *input;
    size_t size;
    Value result;
} Call;

static void call_with_input(Vm *vm, void *context) {
    Call *call = context;
    Value input = value_from_object(string_new(vm, call->input, call->size));
    call->result = vm_call(vm, call->function, &input, 1);
}

void target_compare(const char *path, const uint8_t *data, size_t size) {
    static lua_State *peer;
    static Value function;
    if (!peer) {
        peer = luaL_newstate();
        luaL_openlibs(peer);
        if (luaL_dofile(peer, path))
            target_fail("%s", lua_tostring(peer, -1));
        state = vm_new();
        library_open(state, true);
        function = vm_call(state, library_load_file(state, path, "t"), NULL, 0);
        vm_push(state, function);
    }
    Call call = {function, (const char *)data, size, VALUE_NIL};
    if (vm_protect(state, call_with_input, &call, VALUE_NIL) != STATUS_OK)
        target_fail("%s", value_as_string(state->error)->bytes);
    const String *actual = value_as_string(call.result);

    lua_pushvalue(peer, -1);
    lua_pushlstring(peer, call.input, size);
    lua_call(peer, 1, 1);
    size_t length = 0;
    const char *expected = lua_tolstring(peer, -1, &length);
    if (length != actual->length || memcmp(expected, actual->bytes, length) != 0)
        target_fail("lua5.4:\n%s\ntvm:\n%s", expected, actual->bytes);
    lua_pop(peer, 1);
}
