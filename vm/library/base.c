/* The global functions, but for loading (load.c) and collectgarbage (garbage.c). */
#include "vm/api/state.h"
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/list.h"
#include "vm/library/modules.h"
#include "vm/object/class.h"
#include "vm/runtime/operators.h"

#include <ctype.h>
#include <stdio.h>

enum { LARGEST_BASE = 36 };

static Value base_error(Vm *vm, Value *arguments, int count) {
    library_raise(vm, argument_at(arguments, count, 1),
                  argument_integer_or(vm, arguments, count, 2, 1));
}

static Value base_assert(Vm *vm, Value *arguments, int count) {
    if (LIKELY(value_is_truthy(argument_any(vm, arguments, count, 1))))
        return vm_return(vm, arguments, (size_t)count);
    library_raise(vm, count > 1 ? arguments[1] : library_text(vm, "assertion failed!"), 1);
}

typedef struct ProtectedCall {
    Value function;
    const Value *arguments;
    int count; /* of arguments, and then of results */
} ProtectedCall;

static void run_protected_call(Vm *vm, void *context) {
    ProtectedCall *call = context;
    call->count = vm_call_pushing(vm, call->function, call->arguments, call->count);
}

ALWAYS_INLINE Value call_protected(Vm *vm, ProtectedCall call, Value handler) {
    if (vm_protect(vm, run_protected_call, &call, handler) != STATUS_OK)
        return library_return_failure(vm);
    return library_return_success(vm, call.count);
}

static Value base_pcall(Vm *vm, Value *arguments, int count) {
    Value function = argument_any(vm, arguments, count, 1);
    return call_protected(vm, (ProtectedCall){function, arguments + 1, count - 1}, VALUE_NIL);
}

static Value base_xpcall(Vm *vm, Value *arguments, int count) {
    Value handler = argument_function(vm, arguments, count, 2);
    return call_protected(vm, (ProtectedCall){arguments[0], arguments + 2, count - 2}, handler);
}

static Value base_warn(Vm *vm, Value *arguments, int count) {
    for (int position = 1; position == 1 || position <= count; position++)
        argument_string(vm, arguments, count, position);
    for (int i = 0; i < count; i++)
        lua_warning(api_state(vm, vm->running), value_as_string(arguments[i])->bytes,
                    i + 1 < count);
    return vm_return_nothing(vm);
}

static Value base_type(Vm *vm, Value *arguments, int count) {
    return value_from_object(vm->kind_names[value_kind(argument_any(vm, arguments, count, 1))]);
}

static Value base_tostring(Vm *vm, Value *arguments, int count) {
    return value_from_object(library_to_string(vm, argument_any(vm, arguments, count, 1)));
}

static Value base_print(Vm *vm, Value *arguments, int count) {
    /* Among threads a line stays in one piece. Nothing may run Lua code under the lock. */
    bool locks = vm->shares_counters;
    for (int i = 0; locks && i < count; i++)
        arguments[i] = value_from_object(library_to_string(vm, arguments[i]));
    if (locks)
        flockfile(stdout);
    for (int i = 0; i < count; i++) {
        const String *text =
            locks ? value_as_string(arguments[i]) : library_to_string(vm, arguments[i]);
        if (i > 0)
            putchar('\t');
        fwrite(text->bytes, 1, text->length, stdout);
    }
    putchar('\n');
    fflush(stdout);
    if (locks)
        funlockfile(stdout);
    return vm_return_nothing(vm);
}

static int digit_value(uint8_t byte) {
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    byte |= 'a' - 'A';
    return byte >= 'a' && byte <= 'z' ? byte - 'a' + 10 : LARGEST_BASE;
}

static const char *skip_space(const char *text) {
    while (isspace((uint8_t)*text))
        text++;
    return text;
}

/* Nil unless all of `text` is a numeral in that base. It wraps around, as integers do. */
static Value parse_in_base(Vm *vm, const String *text, int base) {
    const char *digits = skip_space(text->bytes);
    bool negative = *digits == '-';
    digits += negative || *digits == '+';
    uint64_t magnitude = 0;
    const char *at = digits;
    for (int digit; (digit = digit_value((uint8_t)*at)) < base; at++)
        magnitude = magnitude * (uint64_t)base + (uint64_t)digit;
    if (at == digits || skip_space(at) != text->bytes + text->length)
        return VALUE_NIL;
    return value_from_integer(vm, (int64_t)(negative ? 0 - magnitude : magnitude));
}

static Value base_tonumber(Vm *vm, Value *arguments, int count) {
    if (argument_is_nil(arguments, count, 2))
        return value_to_number(vm, argument_any(vm, arguments, count, 1));
    int64_t base = argument_integer(vm, arguments, count, 2);
    const String *text = argument_object(vm, arguments, count, 1, KIND_STRING);
    argument_check(vm, base >= 2 && base <= LARGEST_BASE, 2, "base out of range");
    return parse_in_base(vm, text, (int)base);
}

static Value base_select(Vm *vm, Value *arguments, int count) {
    if (count > 0 && value_is(arguments[0], KIND_STRING) &&
        value_as_string(arguments[0])->bytes[0] == '#')
        return value_from_small(count - 1);
    int64_t first = argument_integer(vm, arguments, count, 1);
    if (first < 0)
        first += count;
    else if (first > count)
        first = count;
    argument_check(vm, first >= 1, 1, "index out of range");
    return vm_return(vm, arguments + first, (size_t)(count - first));
}

static Value base_getmetatable(Vm *vm, Value *arguments, int count) {
    Table *metatable = value_metatable(vm, argument_any(vm, arguments, count, 1));
    if (!metatable)
        return VALUE_NIL;
    Value disguise = metatable_get(vm, metatable, META_METATABLE);
    return disguise != VALUE_NIL ? disguise : value_from_object(metatable);
}

static Value base_setmetatable(Vm *vm, Value *arguments, int count) {
    Table *table = argument_table(vm, arguments, count, 1);
    Table *metatable = argument_metatable(vm, arguments, count, 2);
    if (table->metatable && metatable_get(vm, table->metatable, META_METATABLE) != VALUE_NIL)
        vm_error(vm, "cannot change a protected metatable");
    table_set_metatable(vm, table, metatable);
    return arguments[0];
}

static Value base_rawequal(Vm *vm, Value *arguments, int count) {
    Value first = argument_any(vm, arguments, count, 1);
    return value_from_boolean(value_raw_equal(first, argument_any(vm, arguments, count, 2)));
}

static Value base_rawlen(Vm *vm, Value *arguments, int count) {
    Value value = argument_at(arguments, count, 1);
    if (value_is(value, KIND_TABLE))
        return value_from_small(table_length(value_as_table(value)));
    if (!value_is(value, KIND_STRING))
        argument_type_error(vm, arguments, count, 1, "table or string");
    return value_from_small(value_as_string(value)->length);
}

static Value base_rawget(Vm *vm, Value *arguments, int count) {
    Table *table = argument_table(vm, arguments, count, 1);
    return table_get(vm, table, argument_any(vm, arguments, count, 2));
}

static Value base_rawset(Vm *vm, Value *arguments, int count) {
    Table *table = argument_table(vm, arguments, count, 1);
    Value key = argument_any(vm, arguments, count, 2);
    table_set(vm, table, key, argument_any(vm, arguments, count, 3));
    return arguments[0];
}

static Value base_next(Vm *vm, Value *arguments, int count) {
    Table *table = argument_table(vm, arguments, count, 1);
    Value key = argument_at(arguments, count, 2);
    int64_t position = key == VALUE_NIL ? 0 : table_position_after(vm, table, key);
    if (position < 0)
        vm_operation_error(vm, "invalid key to 'next'");
    Value pair[2];
    return table_iterate(vm, table, position, pair) ? vm_return(vm, pair, 2) : VALUE_NIL;
}

static Value base_pairs(Vm *vm, Value *arguments, int count) {
    Value object = argument_any(vm, arguments, count, 1);
    Value metamethod = value_metamethod(vm, object, META_PAIRS);
    if (LIKELY(metamethod == VALUE_NIL))
        return vm_return(
            vm, (Value[]){value_from_object(vm->builtins[BUILTIN_NEXT]), object, VALUE_NIL}, 3);
    const Value *results = vm->execution.top;
    for (int pushed = vm_call_pushing(vm, metamethod, arguments, 1); pushed < 3; pushed++)
        vm_push(vm, VALUE_NIL);
    return vm_return(vm, results, 3);
}

static Value ipairs_step(Vm *vm, Value *arguments, int count) {
    int64_t index = argument_integer(vm, arguments, count, 2) + 1;
    Value item = list_get(vm, arguments[0], index);
    return item == VALUE_NIL ? item : vm_return_pair(vm, value_from_integer(vm, index), item);
}

static Value base_ipairs(Vm *vm, Value *arguments, int count) {
    Value step = value_from_object(vm->builtins[BUILTIN_IPAIRS_STEP]);
    Value list = argument_any(vm, arguments, count, 1);
    return vm_return(vm, (Value[]){step, list, value_from_small(0)}, 3);
}

Table *base_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"assert", base_assert},
        {"error", base_error},
        {"getmetatable", base_getmetatable},
        {"ipairs", base_ipairs},
        {"next", base_next},
        {"pairs", base_pairs},
        {"pcall", base_pcall},
        {"print", base_print},
        {"rawequal", base_rawequal},
        {"rawget", base_rawget},
        {"rawlen", base_rawlen},
        {"rawset", base_rawset},
        {"select", base_select},
        {"setmetatable", base_setmetatable},
        {"tonumber", base_tonumber},
        {"tostring", base_tostring},
        {"type", base_type},
        {"warn", base_warn},
        {"xpcall", base_xpcall},
        {0},
    };
    library_add(vm, vm->globals, functions, VALUE_NIL);
    load_add(vm, vm->globals);
    garbage_add(vm, vm->globals);
    library_set(vm, vm->globals, "_VERSION", library_text(vm, "Lua 5.4"));
    vm->builtins[BUILTIN_IPAIRS_STEP] = native_new(vm, ipairs_step, 0);
    return vm->globals;
}
