/* Checking a native's arguments. Positions count from 1, as the messages do.
 *
 * The slots past `count` hold stale values, so every check takes the count. The usual case is
 * inline; conversions and errors are not. */
#ifndef TVM_VM_LIBRARY_ARGUMENTS_H
#define TVM_VM_LIBRARY_ARGUMENTS_H

#include "vm/runtime/call.h"
#include "vm/runtime/error.h"

/* "bad argument #<position> to '<function>' (<reason>)" */
_Noreturn void argument_error(Vm *vm, int position, const char *reason);

/* The same, for the reason "<expected> expected, got <type>". */
_Noreturn void argument_type_error(Vm *vm, const Value *arguments, int count, int position,
                                   const char *expected);

/* The same, given the argument, or NULL if there is none. */
_Noreturn void argument_wrong_type(Vm *vm, int position, const char *expected, const Value *value);

int64_t argument_convert_to_integer(Vm *vm, const Value *arguments, int count, int position);
double argument_convert_to_number(Vm *vm, const Value *arguments, int count, int position);
String *argument_convert_to_string(Vm *vm, Value *arguments, int count, int position);

/* Nil if it is absent. */
ALWAYS_INLINE Value argument_at(const Value *arguments, int count, int position) {
    return position <= count ? arguments[position - 1] : VALUE_NIL;
}

ALWAYS_INLINE bool argument_is_nil(const Value *arguments, int count, int position) {
    return argument_at(arguments, count, position) == VALUE_NIL;
}

ALWAYS_INLINE bool argument_is_truthy(const Value *arguments, int count, int position) {
    return value_is_truthy(argument_at(arguments, count, position));
}

ALWAYS_INLINE void argument_check(Vm *vm, bool condition, int position, const char *reason) {
    if (UNLIKELY(!condition))
        argument_error(vm, position, reason);
}

ALWAYS_INLINE Value argument_any(Vm *vm, const Value *arguments, int count, int position) {
    argument_check(vm, position <= count, position, "value expected");
    return arguments[position - 1];
}

ALWAYS_INLINE int64_t argument_integer(Vm *vm, const Value *arguments, int count, int position) {
    Value value = argument_at(arguments, count, position);
    return LIKELY(value_is_small(value))
               ? value_as_small(value)
               : argument_convert_to_integer(vm, arguments, count, position);
}

ALWAYS_INLINE int64_t argument_integer_or(Vm *vm, const Value *arguments, int count, int position,
                                          int64_t otherwise) {
    return argument_is_nil(arguments, count, position)
               ? otherwise
               : argument_integer(vm, arguments, count, position);
}

ALWAYS_INLINE double argument_number(Vm *vm, const Value *arguments, int count, int position) {
    Value value = argument_at(arguments, count, position);
    if (value_is_float(value))
        return value_as_float(value);
    return LIKELY(value_is_small(value))
               ? (double)value_as_small(value)
               : argument_convert_to_number(vm, arguments, count, position);
}

/* A number is replaced by its text, so the result lives as long as the arguments do. */
ALWAYS_INLINE String *argument_string(Vm *vm, Value *arguments, int count, int position) {
    Value value = argument_at(arguments, count, position);
    return LIKELY(value_is(value, KIND_STRING))
               ? value_as_string(value)
               : argument_convert_to_string(vm, arguments, count, position);
}

ALWAYS_INLINE const char *argument_text(Vm *vm, Value *arguments, int count, int position) {
    return argument_string(vm, arguments, count, position)->bytes;
}

ALWAYS_INLINE const char *argument_text_or(Vm *vm, Value *arguments, int count, int position,
                                           const char *otherwise) {
    return argument_is_nil(arguments, count, position)
               ? otherwise
               : argument_text(vm, arguments, count, position);
}

ALWAYS_INLINE void *argument_object(Vm *vm, const Value *arguments, int count, int position,
                                    Kind kind) {
    Value value = argument_at(arguments, count, position);
    if (UNLIKELY(!value_is(value, kind)))
        argument_type_error(vm, arguments, count, position, kind_type_name(kind));
    return value_as_pointer(value);
}

ALWAYS_INLINE Table *argument_table(Vm *vm, const Value *arguments, int count, int position) {
    return argument_object(vm, arguments, count, position, KIND_TABLE);
}

ALWAYS_INLINE Value argument_function(Vm *vm, const Value *arguments, int count, int position) {
    Value value = argument_at(arguments, count, position);
    if (UNLIKELY(!value_is_function(value)))
        argument_type_error(vm, arguments, count, position, "function");
    return value;
}

/* A table, or NULL for a nil that was passed. */
ALWAYS_INLINE Table *argument_metatable(Vm *vm, const Value *arguments, int count, int position) {
    Value value = argument_at(arguments, count, position);
    if (UNLIKELY(!value_is(value, KIND_TABLE) && (value != VALUE_NIL || position > count)))
        argument_type_error(vm, arguments, count, position, "nil or table");
    return value_as_pointer(value);
}

/* The index of the argument among `options`, which end with NULL. Without `otherwise` it is
 * required. */
int argument_option(Vm *vm, Value *arguments, int count, int position, const char *otherwise,
                    const char *const *options);

int argument_find_option(Vm *vm, int position, const char *given, const char *const *options);

/* Positions in a string of `length` bytes count from 1, or from the end if negative. A start is
 * clipped to at least 1, and an end to between 0 and the length. */
ALWAYS_INLINE int64_t position_as_start(int64_t position, int64_t length) {
    if (position > 0)
        return position;
    return position == 0 || position < -length ? 1 : length + position + 1;
}

ALWAYS_INLINE int64_t position_as_end(int64_t position, int64_t length) {
    if (position >= 0)
        return position > length ? length : position;
    return position < -length ? 0 : length + position + 1;
}

#endif
