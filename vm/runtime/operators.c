/* Arithmetic, comparison, length and the numeric for, with their metamethods and errors. */
#include "vm/runtime/operators.h"

#include "vm/object/class.h"
#include "vm/object/fields.h"
#include "vm/object/userdata.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"
#include "vm/runtime/number.h"

#include <float.h>
#include <math.h>

static bool parse_string(Value value, Number *number) {
    return value_is(value, KIND_STRING) &&
           number_parse_local(value_as_string(value)->bytes, value_as_string(value)->length,
                              number);
}

Value value_to_number(Vm *vm, Value value) {
    Number number;
    if (value_is_number(value))
        return value;
    if (!parse_string(value, &number))
        return VALUE_NIL;
    return number.is_float ? value_from_float(number.real) : value_from_integer(vm, number.integer);
}

bool value_to_integer(Value value, int64_t *integer) {
    Number number;
    if (value_is_integer(value)) {
        *integer = value_as_integer(value);
        return true;
    }
    if (value_is_float(value))
        return float_to_integer(value_as_float(value), integer);
    if (!parse_string(value, &number))
        return false;
    if (number.is_float)
        return float_to_integer(number.real, integer);
    *integer = number.integer;
    return true;
}

Value operator_metamethod(const Vm *vm, Value a, Value b, Metamethod operation) {
    Value handler = field_get_metamethod(vm, value_metatable(vm, a), operation);
    return handler != VALUE_NIL ? handler : value_metamethod(vm, b, operation);
}

static Value call_with_pair(Vm *vm, Value handler, Value a, Value b) {
    return vm_call(vm, handler, (Value[]){a, b}, 2);
}

static bool is_bitwise(Metamethod operation) {
    return (operation >= META_BAND && operation <= META_SHR) || operation == META_BNOT;
}

static int64_t integer_arithmetic(Vm *vm, int64_t a, int64_t b, Metamethod operation) {
    switch (operation) {
    case META_ADD: return a + b;
    case META_SUB: return a - b;
    case META_MUL: return a * b;
    case META_IDIV:
        if (b == 0)
            vm_operation_error(vm, "attempt to divide by zero");
        return integer_floor_divide(a, b);
    case META_MOD:
        if (b == 0)
            vm_operation_error(vm, "attempt to perform 'n%%0'");
        return integer_modulo(a, b);
    case META_BAND: return a & b;
    case META_BOR: return a | b;
    case META_BXOR: return a ^ b;
    case META_SHL: return integer_shift_left(a, b);
    case META_SHR: return integer_shift_right(a, b);
    case META_UNM: return -a;
    default: return ~a;
    }
}

static double float_arithmetic(double a, double b, Metamethod operation) {
    switch (operation) {
    case META_ADD: return a + b;
    case META_SUB: return a - b;
    case META_MUL: return a * b;
    case META_DIV: return a / b;
    case META_IDIV: return floor(a / b);
    case META_MOD: return float_modulo(a, b);
    case META_POW: return float_power(a, b);
    default: return -a;
    }
}

/* Both are numbers. VALUE_UNKNOWN if the operation is bitwise and one has no integer value. */
static Value number_arithmetic(Vm *vm, Value a, Value b, Metamethod operation) {
    int64_t left, right;
    if (!value_is_float(a) && !value_is_float(b) && operation != META_DIV &&
        operation != META_POW) {
        left = value_as_integer(a);
        right = value_as_integer(b);
    } else if (!is_bitwise(operation)) {
        return value_from_float(
            float_arithmetic(value_as_number(a), value_as_number(b), operation));
    } else if (!value_to_integer(a, &left) || !value_to_integer(b, &right)) {
        return VALUE_UNKNOWN;
    }
    return value_from_integer(vm, integer_arithmetic(vm, left, right, operation));
}

static _Noreturn void arithmetic_error(Vm *vm, Value a, Value b, Metamethod operation) {
    int64_t integer;
    if (value_is_number(a) && value_is_number(b))
        vm_operation_error(vm, "number%s has no integer representation",
                           error_operand_name(vm, value_to_integer(a, &integer) ? 1 : 0));
    const char *action =
        is_bitwise(operation) ? "perform bitwise operation on" : "perform arithmetic on";
    if (value_is_number(a))
        vm_type_error(vm, action, b, 1);
    vm_type_error(vm, action, a, 0);
}

Value operator_arithmetic(Vm *vm, Value a, Value b, Metamethod operation) {
    if (value_is_number(a) && value_is_number(b)) {
        Value result = number_arithmetic(vm, a, b, operation);
        if (LIKELY(result != VALUE_UNKNOWN))
            return result;
    }
    Value handler = operator_metamethod(vm, a, b, operation);
    if (handler == VALUE_NIL)
        arithmetic_error(vm, a, b, operation);
    return call_with_pair(vm, handler, a, b);
}

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every integer and every double");

static long double exact_number(Value number) {
    return value_is_float(number) ? (long double)value_as_float(number)
                                  : (long double)value_as_integer(number);
}

/* Both are floats or small integers, which a double holds exactly. */
static bool both_unboxed_numbers(Value a, Value b) {
    return a >= VALUE_FLOAT_OFFSET && b >= VALUE_FLOAT_OFFSET;
}

static bool both_are(Value a, Value b, Kind kind) {
    return value_is(a, kind) && value_is(b, kind);
}

bool value_raw_equal(Value a, Value b) {
    if (both_unboxed_numbers(a, b))
        return value_as_number(a) == value_as_number(b);
    if (a == b)
        return true;
    if (both_are(a, b, KIND_STRING))
        return string_equal(value_as_string(a), value_as_string(b));
    return value_is_number(a) && value_is_number(b) && exact_number(a) == exact_number(b);
}

bool operator_equal(Vm *vm, Value a, Value b) {
    if (a == b || !(both_are(a, b, KIND_TABLE) || both_are(a, b, KIND_USERDATA)))
        return value_raw_equal(a, b);
    if (value_is_light(a) || value_is_light(b))
        return false;
    Value handler = operator_metamethod(vm, a, b, META_EQ);
    return handler != VALUE_NIL && value_is_truthy(call_with_pair(vm, handler, a, b));
}

static bool compare_by_metamethod(Vm *vm, Value a, Value b, Metamethod operation) {
    Value handler = operator_metamethod(vm, a, b, operation);
    if (handler != VALUE_NIL)
        return value_is_truthy(call_with_pair(vm, handler, a, b));
    /* Debian's lua5.4 keeps this rule of 5.3: without __le, a <= b is not (b < a). */
    if (operation == META_LE) {
        handler = operator_metamethod(vm, b, a, META_LT);
        if (handler != VALUE_NIL)
            return !value_is_truthy(call_with_pair(vm, handler, b, a));
    }
    const char *left = value_type_name(vm, a), *right = value_type_name(vm, b);
    if (strcmp(left, right) == 0)
        vm_operation_error(vm, "attempt to compare two %s values", left);
    vm_operation_error(vm, "attempt to compare %s with %s", left, right);
}

/* strcoll stops at a zero byte, so the pieces between those are compared in turn. */
static int collate(const String *a, const String *b) {
    for (const char *left = a->bytes, *right = b->bytes;; left++, right++) {
        int order = strcoll(left, right);
        if (order != 0)
            return order;
        left += strlen(left);
        right += strlen(right);
        bool left_goes_on = left < a->bytes + a->length;
        bool right_goes_on = right < b->bytes + b->length;
        if (!left_goes_on || !right_goes_on)
            return left_goes_on - right_goes_on;
    }
}

static int order_strings(const Vm *vm, const String *a, const String *b) {
    return UNLIKELY(vm->collates) ? collate(a, b) : string_compare(a, b);
}

bool operator_less(Vm *vm, Value a, Value b) {
    if (both_unboxed_numbers(a, b))
        return value_as_number(a) < value_as_number(b);
    if (both_are(a, b, KIND_STRING))
        return order_strings(vm, value_as_string(a), value_as_string(b)) < 0;
    if (value_is_number(a) && value_is_number(b))
        return exact_number(a) < exact_number(b);
    return compare_by_metamethod(vm, a, b, META_LT);
}

bool operator_less_equal(Vm *vm, Value a, Value b) {
    if (both_unboxed_numbers(a, b))
        return value_as_number(a) <= value_as_number(b);
    if (both_are(a, b, KIND_STRING))
        return order_strings(vm, value_as_string(a), value_as_string(b)) <= 0;
    if (value_is_number(a) && value_is_number(b))
        return exact_number(a) <= exact_number(b);
    return compare_by_metamethod(vm, a, b, META_LE);
}

Value operator_length(Vm *vm, Value value) {
    if (value_is(value, KIND_STRING))
        return value_from_small(value_as_string(value)->length);
    Value handler = field_get_metamethod(vm, value_metatable(vm, value), META_LEN);
    if (handler != VALUE_NIL)
        return call_with_pair(vm, handler, value, value);
    if (!value_is(value, KIND_TABLE))
        vm_type_error(vm, "get length of", value, 0);
    return value_from_small(table_length(value_as_table(value)));
}

enum { FOR_START, FOR_LIMIT, FOR_STEP };

static Value for_operand(Vm *vm, Value value, const char *role) {
    Value number = value_to_number(vm, value);
    if (number == VALUE_NIL)
        vm_operation_error(vm, "bad 'for' %s (number expected, got %s)", role,
                           value_type_name(vm, value));
    return number;
}

static void check_for_step(Vm *vm, Value step) {
    if (value_as_number(step) == 0)
        vm_operation_error(vm, "'for' step is zero");
}

static void prepare_integer_for(Vm *vm, Value slots[3]) {
    check_for_step(vm, slots[FOR_STEP]);
    Value limit = for_operand(vm, slots[FOR_LIMIT], "limit");
    if (value_is_float(limit)) {
        bool ascends = value_as_integer(slots[FOR_STEP]) > 0;
        double real = value_as_float(limit);
        int64_t last;
        if (!float_to_integer(ascends ? floor(real) : ceil(real), &last)) {
            last = real > 0 ? INT64_MAX : INT64_MIN;
            if (ascends != (real > 0)) {
                /* The limit lies behind every integer, which no clipped one could say. */
                slots[FOR_START] = value_from_small(ascends ? 1 : -1);
                last = 0;
            }
        }
        limit = value_from_integer(vm, last);
    }
    slots[FOR_LIMIT] = limit;
}

void operator_for_prepare(Vm *vm, Value slots[3]) {
    if (value_is_integer(slots[FOR_START]) && value_is_integer(slots[FOR_STEP])) {
        prepare_integer_for(vm, slots);
        return;
    }
    Value limit = for_operand(vm, slots[FOR_LIMIT], "limit");
    Value step = for_operand(vm, slots[FOR_STEP], "step");
    Value start = for_operand(vm, slots[FOR_START], "initial value");
    check_for_step(vm, step);
    slots[FOR_START] = value_from_float(value_as_number(start));
    slots[FOR_LIMIT] = value_from_float(value_as_number(limit));
    slots[FOR_STEP] = value_from_float(value_as_number(step));
}
