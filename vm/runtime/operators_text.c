/* The operations that make strings: concatenation and tostring. */
#include "vm/object/class.h"
#include "vm/object/userdata.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"
#include "vm/runtime/number.h"
#include "vm/runtime/operators.h"

/* A result up to this long is gathered on the native stack in one pass. A longer one is measured
 * first, so that its bytes are copied only once. */
enum { GATHER_LIMIT = 256 };

static bool is_text(Value value) {
    return value_is(value, KIND_STRING) || value_is_number(value);
}

static size_t format_number(Value number, char text[NUMBER_TEXT_SIZE]) {
    return value_is_float(number) ? float_format(value_as_float(number), text)
                                  : integer_format(value_as_integer(number), text);
}

String *number_to_string(Vm *vm, Value number) {
    char text[NUMBER_TEXT_SIZE];
    return string_new(vm, text, format_number(number, text));
}

/* The bytes of a string or number, which for a number are put in `scratch`. */
static const char *text_of(Value value, char scratch[NUMBER_TEXT_SIZE], size_t *length) {
    if (!value_is(value, KIND_STRING)) {
        *length = format_number(value, scratch);
        return scratch;
    }
    *length = value_as_string(value)->length;
    return value_as_string(value)->bytes;
}

/* `prefix` and then the values, which together are no short string. */
static Value concat_long(Vm *vm, const char *prefix, size_t prefix_length, const Value *values,
                         int64_t count) {
    char scratch[NUMBER_TEXT_SIZE];
    size_t total = prefix_length, length;
    for (int64_t i = 0; i < count; i++) {
        if (!is_text(values[i]))
            return VALUE_UNKNOWN;
        text_of(values[i], scratch, &length);
        total += length;
    }
    String *result = string_new_long(vm, total);
    char *cursor = mempcpy(result->bytes, prefix, prefix_length);
    for (int64_t i = 0; i < count; i++) {
        const char *bytes = text_of(values[i], scratch, &length);
        cursor = mempcpy(cursor, bytes, length);
    }
    return value_from_object(result);
}

_Static_assert(offsetof(String, bytes) % HEAP_GRANULE == 0, "a string has whole granules of bytes");

Value operator_concat_plain(Vm *vm, const Value *values, int64_t count) {
    char buffer[GATHER_LIMIT + NUMBER_TEXT_SIZE];
    size_t used = 0;
    for (int64_t i = 0; i < count; i++) {
        bool is_string = value_is(values[i], KIND_STRING);
        size_t length = is_string ? value_as_string(values[i])->length : 0;
        if (UNLIKELY(used + length > GATHER_LIMIT))
            return concat_long(vm, buffer, used, values + i, count - i);
        if (!is_string) {
            if (!value_is_number(values[i]))
                return VALUE_UNKNOWN;
            length = format_number(values[i], buffer + used);
        } else if (length <= HEAP_GRANULE) {
            /* One move in place of a call. */
            memcpy(buffer + used, value_as_string(values[i])->bytes, HEAP_GRANULE);
        } else {
            memcpy(buffer + used, value_as_string(values[i])->bytes, length);
        }
        used += length;
    }
    return value_from_object(string_new(vm, buffer, used));
}

/* Joins the two values from `first` on, of which one at least is no text. */
static Value concat_by_metamethod(Vm *vm, const Value *values, int64_t first) {
    Value a = values[first], b = values[first + 1];
    Value handler = operator_metamethod(vm, a, b, META_CONCAT);
    if (handler == VALUE_NIL) {
        int64_t culprit = first + is_text(a);
        vm_type_error(vm, "concatenate", values[culprit], (int)culprit);
    }
    return vm_call(vm, handler, (Value[]){a, b}, 2);
}

Value operator_concat(Vm *vm, Value *values, int64_t count) {
    Value result = operator_concat_plain(vm, values, count);
    if (LIKELY(result != VALUE_UNKNOWN))
        return result;
    /* The operator associates to the right. */
    while (count > 1) {
        int64_t first = count;
        while (first > 0 && is_text(values[first - 1]))
            first--;
        if (count - first >= 2) {
            result = operator_concat_plain(vm, values + first, count - first);
        } else {
            first = count - 2;
            result = concat_by_metamethod(vm, values, first);
        }
        values[first] = result;
        count = first + 1;
    }
    return values[0];
}

String *value_to_string(Vm *vm, Value value) {
    Value handler = value_metamethod(vm, value, META_TOSTRING);
    if (handler != VALUE_NIL) {
        value = vm_call(vm, handler, &value, 1);
        if (!is_text(value))
            vm_error(vm, "'__tostring' must return a string");
    }
    switch (value_kind(value)) {
    case KIND_STRING: return value_as_string(value);
    case KIND_SMALL_INTEGER:
    case KIND_BIG_INTEGER:
    case KIND_FLOAT: return number_to_string(vm, value);
    case KIND_NIL: return vm->kind_names[KIND_NIL];
    case KIND_FALSE: return string_from_text(vm, "false");
    case KIND_TRUE: return string_from_text(vm, "true");
    default: return string_format(vm, "%s: %p", value_type_name(vm, value), value_address(value));
    }
}
