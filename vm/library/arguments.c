/* The slow half of argument checking: conversions, and the wording of errors. */
#include "vm/library/arguments.h"

#include "vm/library/modules.h"
#include "vm/object/userdata.h"
#include "vm/runtime/inspect.h"
#include "vm/runtime/operators.h"

void argument_error(Vm *vm, int position, const char *reason) {
    Activation self;
    if (!activation_first(&vm->execution, &self))
        vm_error(vm, "bad argument #%d (%s)", position, reason);
    const char *name = NULL;
    const char *how_named = activation_name(vm, &self, &name);
    if (!how_named) {
        const String *global = library_function_name(vm, self.function);
        name = global ? global->bytes : "?";
    } else if (strcmp(how_named, "method") == 0) {
        /* The caller did not write the object among the arguments. */
        position--;
        if (position == 0)
            vm_error(vm, "calling '%s' on bad self (%s)", name, reason);
    }
    vm_error(vm, "bad argument #%d to '%s' (%s)", position, name, reason);
}

void argument_type_error(Vm *vm, const Value *arguments, int count, int position,
                         const char *expected) {
    argument_wrong_type(vm, position, expected,
                        position <= count ? &arguments[position - 1] : NULL);
}

void argument_wrong_type(Vm *vm, int position, const char *expected, const Value *value) {
    const char *got = "no value";
    if (value)
        got = value_is_light(*value) ? "light userdata" : value_type_name(vm, *value);
    argument_error(vm, position, string_format(vm, "%s expected, got %s", expected, got)->bytes);
}

static Value numeric_argument(Vm *vm, const Value *arguments, int count, int position) {
    Value number = value_to_number(vm, argument_at(arguments, count, position));
    if (number == VALUE_NIL)
        argument_type_error(vm, arguments, count, position, "number");
    return number;
}

int64_t argument_convert_to_integer(Vm *vm, const Value *arguments, int count, int position) {
    int64_t integer;
    if (!value_to_integer(numeric_argument(vm, arguments, count, position), &integer))
        argument_error(vm, position, "number has no integer representation");
    return integer;
}

double argument_convert_to_number(Vm *vm, const Value *arguments, int count, int position) {
    return value_as_number(numeric_argument(vm, arguments, count, position));
}

String *argument_convert_to_string(Vm *vm, Value *arguments, int count, int position) {
    if (!value_is_number(argument_at(arguments, count, position)))
        argument_type_error(vm, arguments, count, position, "string");
    String *text = number_to_string(vm, arguments[position - 1]);
    arguments[position - 1] = value_from_object(text);
    return text;
}

int argument_option(Vm *vm, Value *arguments, int count, int position, const char *otherwise,
                    const char *const *options) {
    const char *given = otherwise ? argument_text_or(vm, arguments, count, position, otherwise)
                                  : argument_text(vm, arguments, count, position);
    return argument_find_option(vm, position, given, options);
}

int argument_find_option(Vm *vm, int position, const char *given, const char *const *options) {
    for (int i = 0; options[i]; i++)
        if (strcmp(options[i], given) == 0)
            return i;
    argument_error(vm, position, string_format(vm, "invalid option '%s'", given)->bytes);
}
