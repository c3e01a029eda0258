/* The debug interface: activations and variables. */
#include "vm/library/debug.h"
#include "vm/api/stack.h"
#include "vm/runtime/inspect.h"

/* Activations. A lua_Debug names one by where its frame is, and how deep it is inlined there. */

enum { INLINE_DEPTH_BITS = 16 };

static const Execution *frames_of(lua_State *state) {
    return coroutine_execution(state->vm, state->coroutine);
}

static struct CallInfo *place_of(const Execution *frames, const Activation *activation) {
    uintptr_t slot = (uintptr_t)(activation->physical_base - frames->stack_start);
    return (struct CallInfo *)(slot << INLINE_DEPTH_BITS | (uintptr_t)activation->inline_depth);
}

static bool find_activation(lua_State *state, const lua_Debug *record, Activation *activation) {
    const Execution *frames = frames_of(state);
    bool found = activation_first(frames, activation);
    while (found && place_of(frames, activation) != record->i_ci)
        found = activation_next(activation);
    return found;
}

int api_hidden_levels(lua_State *state) {
    const Execution *frames = frames_of(state);
    return state->coroutine->pair && !frames->position && api_is_hook(frames->base[FRAME_FUNCTION]);
}

int lua_getstack(lua_State *state, int level, lua_Debug *record) {
    if (level < 0 || !state->coroutine->pair)
        return false;
    int64_t real_level = (int64_t)level + api_hidden_levels(state);
    const Execution *frames = frames_of(state);
    Activation activation;
    if (!activation_at(frames, real_level, &activation))
        return false;
    record->i_ci = place_of(frames, &activation);
    return true;
}

static void describe_source(lua_Debug *record, const Prototype *prototype) {
    record->source = prototype ? prototype->source : "=[C]";
    record->srclen = strlen(record->source);
    snprintf(record->short_src, sizeof record->short_src, "%s",
             prototype ? prototype->short_source : "[C]");
    record->linedefined = prototype ? (int)prototype->first_line : -1;
    record->lastlinedefined = prototype ? (int)prototype->last_line : -1;
    record->what = debug_function_sort(prototype);
}

/* `activation` is NULL for a function that was given as a value. False for an unknown option. */
static bool describe(Vm *vm, lua_Debug *record, char option, Value function,
                     const Activation *activation) {
    const Prototype *prototype = debug_prototype(function);
    switch (option) {
    case 'S': describe_source(record, prototype); break;
    case 'l': record->currentline = activation ? activation_line(activation) : -1; break;
    case 't': record->istailcall = (char)(activation && activation->is_tail_call); break;
    case 'u':
        record->nups = (unsigned char)debug_upvalue_count(function);
        record->nparams = prototype ? (unsigned char)prototype->parameter_count : 0;
        record->isvararg = (char)(!prototype || prototype->is_vararg);
        break;
    case 'n':
        record->namewhat = activation ? activation_name(vm, activation, &record->name) : NULL;
        if (!record->namewhat) {
            record->namewhat = "";
            record->name = NULL;
        }
        break;
    case 'r':
        record->ntransfer = activation ? (unsigned short)activation->transfer_count : 0;
        record->ftransfer =
            record->ntransfer ? (unsigned short)activation_first_transfer(activation) : 0;
        break;
    default: return option == 'f' || option == 'L';
    }
    return true;
}

int lua_getinfo(lua_State *state, const char *options, lua_Debug *record) {
    Activation activation;
    bool is_active = options[0] != '>';
    if (is_active && !find_activation(state, record, &activation))
        return false;
    Value function = is_active ? activation.function : api_pop(state);
    bool are_known = true;
    for (const char *option = options + !is_active; *option; option++)
        are_known &= describe(state->vm, record, *option, function, is_active ? &activation : NULL);
    if (strchr(options, 'f'))
        api_push(state, function);
    if (strchr(options, 'L'))
        api_push(state, debug_active_lines(state->vm, debug_prototype(function)));
    return are_known;
}

/* Variables. */

const char *lua_getlocal(lua_State *state, const lua_Debug *record, int number) {
    if (!record)
        return debug_parameter_name(debug_prototype(api_value(state, -1)), number);
    Activation activation;
    Value value = VALUE_NIL;
    const char *name = find_activation(state, record, &activation)
                           ? activation_get_local(&activation, number, &value)
                           : NULL;
    if (name)
        api_push(state, value);
    return name;
}

const char *lua_setlocal(lua_State *state, const lua_Debug *record, int number) {
    Activation activation;
    Value value = api_peek(state, -1);
    const char *name = find_activation(state, record, &activation)
                           ? activation_set_local(state->vm, &activation, number, value)
                           : NULL;
    if (name)
        api_drop(state, 1);
    return name;
}

static bool has_upvalue(Value function, int number) {
    return value_is_function(function) && number >= 1 && number <= debug_upvalue_count(function);
}

const char *lua_getupvalue(lua_State *state, int index, int number) {
    Value function = api_value(state, index);
    if (!has_upvalue(function, number))
        return NULL;
    api_push(state, debug_upvalue(function, number - 1));
    return debug_upvalue_name(function, number - 1);
}

const char *lua_setupvalue(lua_State *state, int index, int number) {
    Value function = api_value(state, index);
    if (!has_upvalue(function, number) ||
        !debug_set_upvalue(state->vm, function, number - 1, api_peek(state, -1)))
        return NULL;
    api_drop(state, 1);
    return debug_upvalue_name(function, number - 1);
}

void *lua_upvalueid(lua_State *state, int index, int number) {
    Value function = api_value(state, index);
    return has_upvalue(function, number) ? debug_upvalue_place(function, number - 1) : NULL;
}

void lua_upvaluejoin(lua_State *state, int index, int number, int other, int other_number) {
    closure_replace_upvalue(state->vm, value_as_closure(api_peek(state, index)),
                            (unsigned)number - 1,
                            value_as_closure(api_peek(state, other))->upvalues[other_number - 1]);
}
