/* The debug library. The library's natives trust their upvalues, so a script can neither change
 * those nor get hold of the objects in them. */
#include "vm/library/debug.h"

#include "vm/api/native.h"
#include "vm/gc/collector.h"
#include "vm/library/arguments.h"
#include "vm/library/modules.h"
#include "vm/object/class.h"
#include "vm/object/userdata.h"
#include "vm/runtime/inspect.h"

/* The coroutine that an optional first argument names, and the position of the argument after. */
typedef struct Target {
    Coroutine *coroutine;
    int next;
} Target;

static Target target_of(const Vm *vm, const Value *arguments, int count) {
    return value_is(argument_at(arguments, count, 1), KIND_COROUTINE)
               ? (Target){value_as_coroutine(arguments[0]), 2}
               : (Target){vm->running, 1};
}

static bool find_level(Vm *vm, Target target, int64_t level, Activation *activation) {
    return level >= 0 &&
           activation_at(coroutine_execution(vm, target.coroutine), level, activation);
}

const Prototype *debug_prototype(Value function) {
    return value_is(function, KIND_CLOSURE) ? value_as_closure(function)->routine->prototype : NULL;
}

int64_t debug_upvalue_count(Value function) {
    const Prototype *prototype = debug_prototype(function);
    if (prototype)
        return prototype->upvalue_count;
    return value_as_native(function)->upvalue_count - (value_to_foreign(function) != NULL);
}

/* getinfo. */

const char *debug_function_sort(const Prototype *prototype) {
    if (!prototype)
        return "C";
    return prototype->first_line == 0 ? "main" : "Lua";
}

static void describe_source(Vm *vm, Table *info, const Prototype *prototype) {
    library_set(vm, info, "source", library_text(vm, prototype ? prototype->source : "=[C]"));
    library_set(vm, info, "short_src",
                library_text(vm, prototype ? prototype->short_source : "[C]"));
    library_set(vm, info, "linedefined",
                value_from_small(prototype ? (int64_t)prototype->first_line : -1));
    library_set(vm, info, "lastlinedefined",
                value_from_small(prototype ? (int64_t)prototype->last_line : -1));
    library_set(vm, info, "what", library_text(vm, debug_function_sort(prototype)));
}

static void describe_parameters(Vm *vm, Table *info, Value function) {
    const Prototype *prototype = debug_prototype(function);
    library_set(vm, info, "nups", value_from_small(debug_upvalue_count(function)));
    library_set(vm, info, "nparams", value_from_small(prototype ? prototype->parameter_count : 0));
    library_set(vm, info, "isvararg", value_from_boolean(!prototype || prototype->is_vararg));
}

static void describe_name(Vm *vm, Table *info, const Activation *activation) {
    const char *name = NULL;
    const char *how_named = activation ? activation_name(vm, activation, &name) : NULL;
    if (how_named)
        library_set(vm, info, "name", library_text(vm, name));
    library_set(vm, info, "namewhat", library_text(vm, how_named ? how_named : ""));
}

Value debug_active_lines(Vm *vm, const Prototype *prototype) {
    if (!prototype)
        return VALUE_NIL;
    Table *lines = table_new(vm, 0, 0);
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (prototype->positions[pc].line != 0)
            table_set_integer(vm, lines, prototype->positions[pc].line, VALUE_TRUE);
    /* As in lua5.4, `end` counts even if a `return` comes before it. */
    if (prototype->last_line != 0 && prototype->positions[0].line != 0)
        table_set_integer(vm, lines, prototype->last_line, VALUE_TRUE);
    return value_from_object(lines);
}

/* `activation` is NULL for a function that was given as a value. False for an unknown option. */
static bool describe(Vm *vm, Table *info, char option, Value function,
                     const Activation *activation) {
    switch (option) {
    case 'S': describe_source(vm, info, debug_prototype(function)); break;
    case 'u': describe_parameters(vm, info, function); break;
    case 'n': describe_name(vm, info, activation); break;
    case 'f': library_set(vm, info, "func", function); break;
    case 'L':
        library_set(vm, info, "activelines", debug_active_lines(vm, debug_prototype(function)));
        break;
    case 'l': {
        int line = activation ? activation_line(activation) : 0;
        library_set(vm, info, "currentline", value_from_small(line > 0 ? line : -1));
        break;
    }
    case 't':
        library_set(vm, info, "istailcall",
                    value_from_boolean(activation && activation->is_tail_call));
        break;
    case 'r': {
        int count = activation ? activation->transfer_count : 0;
        library_set(vm, info, "ftransfer",
                    value_from_small(count ? activation_first_transfer(activation) : 0));
        library_set(vm, info, "ntransfer", value_from_small(count));
        break;
    }
    default: return false;
    }
    return true;
}

static Value debug_getinfo(Vm *vm, Value *arguments, int count) {
    Target target = target_of(vm, arguments, count);
    const char *options = argument_text_or(vm, arguments, count, target.next + 1, "Slunrtf");
    argument_check(vm, options[0] != '>', target.next + 1, "invalid option '>'");
    Value function = argument_at(arguments, count, target.next);
    Activation activation;
    bool is_active = !value_is_function(function);
    if (is_active) {
        int64_t level = argument_integer(vm, arguments, count, target.next);
        if (!find_level(vm, target, level, &activation))
            return VALUE_NIL;
        function = activation.function;
    }
    Table *info = table_new(vm, 0, 0);
    for (; *options; options++)
        if (!describe(vm, info, *options, function, is_active ? &activation : NULL))
            argument_error(vm, target.next + 1, "invalid option");
    return value_from_object(info);
}

/* Locals. */

static Activation level_argument(Vm *vm, const Value *arguments, int count, Target target) {
    Activation activation;
    if (!find_level(vm, target, argument_integer(vm, arguments, count, target.next), &activation))
        argument_error(vm, target.next, "level out of range");
    return activation;
}

const char *debug_parameter_name(const Prototype *prototype, int number) {
    bool is_named = prototype && number >= 1 && number <= prototype->parameter_count &&
                    (uint32_t)number <= prototype->local_count;
    return is_named ? prototype->locals[number - 1].name : NULL;
}

static Value debug_getlocal(Vm *vm, Value *arguments, int count) {
    Target target = target_of(vm, arguments, count);
    int number = (int)argument_integer(vm, arguments, count, target.next + 1);
    if (value_is_function(arguments[target.next - 1])) {
        const char *name =
            debug_parameter_name(debug_prototype(arguments[target.next - 1]), number);
        return name ? library_text(vm, name) : VALUE_NIL;
    }
    Activation activation = level_argument(vm, arguments, count, target);
    Value value;
    const char *name = activation_get_local(&activation, number, &value);
    return name ? vm_return_pair(vm, library_text(vm, name), value) : VALUE_NIL;
}

static Value debug_setlocal(Vm *vm, Value *arguments, int count) {
    Target target = target_of(vm, arguments, count);
    Activation activation = level_argument(vm, arguments, count, target);
    int number = (int)argument_integer(vm, arguments, count, target.next + 1);
    Value value = argument_any(vm, arguments, count, target.next + 2);
    const char *name = activation_set_local(vm, &activation, number, value);
    return name ? library_text(vm, name) : VALUE_NIL;
}

/* Upvalues. */

/* The index of the upvalue that the argument after `position` numbers, or -1 if the function at
 * `position` has no such upvalue. */
static int64_t upvalue_argument(Vm *vm, const Value *arguments, int count, int position) {
    int64_t number = argument_integer(vm, arguments, count, position + 1);
    Value function = argument_function(vm, arguments, count, position);
    return number >= 1 && number <= debug_upvalue_count(function) ? number - 1 : -1;
}

const char *debug_upvalue_name(Value function, int64_t index) {
    const Prototype *prototype = debug_prototype(function);
    if (!prototype)
        return "";
    const char *name = prototype->upvalues[index].name;
    return name && *name ? name : "(no name)";
}

Value *debug_upvalue_place(Value function, int64_t index) {
    if (value_is(function, KIND_CLOSURE))
        return &value_as_closure(function)->upvalues[index]->value;
    return &value_as_native(function)->upvalues[index + (value_to_foreign(function) != NULL)];
}

static bool trusts_upvalues(Value function) {
    return value_is(function, KIND_NATIVE) && !value_to_foreign(function);
}

Value debug_upvalue(Value function, int64_t index) {
    Value value = *debug_upvalue_place(function, index);
    bool is_mutable = value_is(value, KIND_TABLE) || value_is(value, KIND_USERDATA);
    return is_mutable && trusts_upvalues(function) ? VALUE_NIL : value;
}

bool debug_set_upvalue(Vm *vm, Value function, int64_t index, Value value) {
    if (value_is(function, KIND_CLOSURE)) {
        cell_set(vm, value_as_closure(function)->upvalues[index], value);
    } else if (value_to_foreign(function)) {
        *debug_upvalue_place(function, index) = value;
        gc_barrier(vm, value_as_object(function), value);
    }
    return !trusts_upvalues(function);
}

static Value debug_getupvalue(Vm *vm, Value *arguments, int count) {
    int64_t index = upvalue_argument(vm, arguments, count, 1);
    if (index < 0)
        return vm_return_nothing(vm);
    return vm_return_pair(vm, library_text(vm, debug_upvalue_name(arguments[0], index)),
                          debug_upvalue(arguments[0], index));
}

static Value debug_setupvalue(Vm *vm, Value *arguments, int count) {
    Value value = argument_any(vm, arguments, count, 3);
    int64_t index = upvalue_argument(vm, arguments, count, 1);
    if (index < 0 || !debug_set_upvalue(vm, arguments[0], index, value))
        return vm_return_nothing(vm);
    return library_text(vm, debug_upvalue_name(arguments[0], index));
}

static Value debug_upvalueid(Vm *vm, Value *arguments, int count) {
    int64_t index = upvalue_argument(vm, arguments, count, 1);
    return index < 0 ? VALUE_NIL : value_from_light(vm, debug_upvalue_place(arguments[0], index));
}

static unsigned joinable_upvalue(Vm *vm, const Value *arguments, int count, int position) {
    int64_t index = upvalue_argument(vm, arguments, count, position);
    argument_check(vm, index >= 0, position + 1, "invalid upvalue index");
    return (unsigned)index;
}

static Value debug_upvaluejoin(Vm *vm, Value *arguments, int count) {
    unsigned replaced = joinable_upvalue(vm, arguments, count, 1);
    unsigned shared = joinable_upvalue(vm, arguments, count, 3);
    argument_check(vm, value_is(arguments[0], KIND_CLOSURE), 1, "Lua function expected");
    argument_check(vm, value_is(arguments[2], KIND_CLOSURE), 3, "Lua function expected");
    closure_replace_upvalue(vm, value_as_closure(arguments[0]), replaced,
                            value_as_closure(arguments[2])->upvalues[shared]);
    return vm_return_nothing(vm);
}

/* Hooks. */

/* By bit of a HookEvent. */
static const char event_letters[] = "crl";

static Value debug_sethook(Vm *vm, Value *arguments, int count) {
    Target target = target_of(vm, arguments, count);
    Value function = argument_at(arguments, count, target.next);
    unsigned events = 0;
    int32_t period = 0;
    if (function != VALUE_NIL) {
        const char *mask = argument_text(vm, arguments, count, target.next + 1);
        argument_function(vm, arguments, count, target.next);
        period = (int32_t)argument_integer_or(vm, arguments, count, target.next + 2, 0);
        events = period > 0 ? HOOK_COUNT : 0;
        for (unsigned bit = 0; event_letters[bit]; bit++)
            events |= strchr(mask, event_letters[bit]) ? 1U << bit : 0;
    }
    hook_set(vm, target.coroutine, function, events, period);
    return library_return_pushed(vm, 0);
}

static Value debug_gethook(Vm *vm, Value *arguments, int count) {
    const Hook *hook = coroutine_hook(target_of(vm, arguments, count).coroutine);
    if (!hook->events)
        return VALUE_NIL;
    char mask[sizeof event_letters] = {0};
    for (unsigned bit = 0, length = 0; event_letters[bit]; bit++)
        if (hook->events & 1U << bit)
            mask[length++] = event_letters[bit];
    Value function =
        api_is_hook(hook->function) ? library_text(vm, "external hook") : hook->function;
    return vm_return(vm, (Value[]){function, library_text(vm, mask), value_from_small(hook->count)},
                     3);
}

/* The rest. */

static Value debug_getmetatable(Vm *vm, Value *arguments, int count) {
    const Table *metatable = value_metatable(vm, argument_any(vm, arguments, count, 1));
    return metatable ? value_from_object(metatable) : VALUE_NIL;
}

static Value debug_setmetatable(Vm *vm, Value *arguments, int count) {
    Table *metatable = argument_metatable(vm, arguments, count, 2);
    value_set_metatable(vm, arguments[0], metatable);
    return arguments[0];
}

static Value debug_getregistry(Vm *vm, UNUSED Value *arguments, UNUSED int count) {
    return value_from_object(vm->registry);
}

static Value debug_getuservalue(Vm *vm, Value *arguments, int count) {
    int64_t number = argument_integer_or(vm, arguments, count, 2, 1);
    Value value = userdata_get_value(vm, argument_at(arguments, count, 1), number);
    return value == VALUE_UNKNOWN ? VALUE_NIL : vm_return_pair(vm, value, VALUE_TRUE);
}

static Value debug_setuservalue(Vm *vm, Value *arguments, int count) {
    int64_t number = argument_integer_or(vm, arguments, count, 3, 1);
    Value userdata = argument_at(arguments, count, 1);
    if (!value_is(userdata, KIND_USERDATA) || value_is_light(userdata))
        argument_type_error(vm, arguments, count, 1, "userdata");
    Value value = argument_any(vm, arguments, count, 2);
    return userdata_set_value(vm, userdata, number, value) ? userdata : VALUE_NIL;
}

/* As in lua5.4, the limit is fixed. */
static Value debug_setcstacklimit(Vm *vm, Value *arguments, int count) {
    argument_integer(vm, arguments, count, 1);
    return value_from_small(NATIVE_DEPTH_LIMIT);
}

static Value debug_traceback(Vm *vm, Value *arguments, int count) {
    Target target = target_of(vm, arguments, count);
    Value given = argument_at(arguments, count, target.next);
    const String *message = NULL;
    if (value_is(given, KIND_STRING) || value_is_number(given))
        message = argument_string(vm, arguments, count, target.next);
    else if (given != VALUE_NIL)
        return given;
    int64_t level =
        argument_integer_or(vm, arguments, count, target.next + 1, target.coroutine == vm->running);
    return value_from_object(library_traceback(vm, target.coroutine, message, level));
}

static void run_command(Vm *vm, void *command) {
    Value function = library_load_text(vm, command, strlen(command), "=(debug command)", NULL);
    if (function == VALUE_NIL)
        vm_raise(vm, vm->error);
    library_call(vm, function, NULL, 0);
}

static Value debug_debug(Vm *vm, UNUSED Value *arguments, UNUSED int count) {
    for (char command[BUFSIZ];;) {
        fputs("lua_debug> ", stderr);
        if (!fgets(command, sizeof command, stdin) || strcmp(command, "cont\n") == 0)
            return vm_return_nothing(vm);
        if (vm_protect(vm, run_command, command, VALUE_NIL) != STATUS_OK)
            fprintf(stderr, "%s\n", library_to_string(vm, vm->error)->bytes);
    }
}

Table *debug_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"debug", debug_debug},
        {"gethook", debug_gethook},
        {"getinfo", debug_getinfo},
        {"getlocal", debug_getlocal},
        {"getmetatable", debug_getmetatable},
        {"getregistry", debug_getregistry},
        {"getupvalue", debug_getupvalue},
        {"getuservalue", debug_getuservalue},
        {"setcstacklimit", debug_setcstacklimit},
        {"sethook", debug_sethook},
        {"setlocal", debug_setlocal},
        {"setmetatable", debug_setmetatable},
        {"setupvalue", debug_setupvalue},
        {"setuservalue", debug_setuservalue},
        {"traceback", debug_traceback},
        {"upvalueid", debug_upvalueid},
        {"upvaluejoin", debug_upvaluejoin},
        {0},
    };
    return library_new(vm, functions, VALUE_NIL);
}
