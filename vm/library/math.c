/* The math library, but for random numbers (random.c). It includes the functions of Lua 5.3's
 * compatibility mode, as Debian's lua5.4 does. */
#include "vm/library/arguments.h"
#include "vm/library/modules.h"
#include "vm/runtime/number.h"

#include <math.h>

static double to_degrees(double radians) {
    return radians * (180.0 / M_PI);
}

static double to_radians(double degrees) {
    return degrees * (M_PI / 180.0);
}

/* The functions that take one float and give one. */
// clang-format off
#define UNARY_FUNCTIONS(X)                                                                         \
    X(acos, acos) X(asin, asin) X(cos, cos) X(cosh, cosh) X(deg, to_degrees) X(exp, exp)           \
    X(log10, log10) X(rad, to_radians) X(sin, sin) X(sinh, sinh) X(sqrt, sqrt) X(tan, tan)         \
    X(tanh, tanh)
// clang-format on

#define X(name, function)                                                                          \
    static Value math_##name(Vm *vm, Value *arguments, int count) {                                \
        return value_from_float(function(argument_number(vm, arguments, count, 1)));               \
    }
UNARY_FUNCTIONS(X)
#undef X

static bool is_integer_argument(const Value *arguments, int count, int position) {
    return value_is_integer(argument_at(arguments, count, position));
}

/* A float without a fraction, as an integer if it fits one. */
static Value whole_number(Vm *vm, double number) {
    int64_t integer;
    return float_to_integer(number, &integer) ? value_from_integer(vm, integer)
                                              : value_from_float(number);
}

static Value math_floor(Vm *vm, Value *arguments, int count) {
    return is_integer_argument(arguments, count, 1)
               ? arguments[0]
               : whole_number(vm, floor(argument_number(vm, arguments, count, 1)));
}

static Value math_ceil(Vm *vm, Value *arguments, int count) {
    return is_integer_argument(arguments, count, 1)
               ? arguments[0]
               : whole_number(vm, ceil(argument_number(vm, arguments, count, 1)));
}

static Value math_modf(Vm *vm, Value *arguments, int count) {
    if (is_integer_argument(arguments, count, 1))
        return vm_return_pair(vm, arguments[0], value_from_float(0));
    double number = argument_number(vm, arguments, count, 1);
    double whole = trunc(number);
    return vm_return_pair(vm, whole_number(vm, whole),
                          value_from_float(number == whole ? 0 : number - whole));
}

static Value math_abs(Vm *vm, Value *arguments, int count) {
    if (!is_integer_argument(arguments, count, 1))
        return value_from_float(fabs(argument_number(vm, arguments, count, 1)));
    int64_t integer = value_as_integer(arguments[0]);
    return integer < 0 ? value_from_integer(vm, -integer) : arguments[0];
}

static Value math_fmod(Vm *vm, Value *arguments, int count) {
    if (!is_integer_argument(arguments, count, 1) || !is_integer_argument(arguments, count, 2)) {
        double dividend = argument_number(vm, arguments, count, 1);
        return value_from_float(fmod(dividend, argument_number(vm, arguments, count, 2)));
    }
    int64_t divisor = value_as_integer(arguments[1]);
    argument_check(vm, divisor != 0, 2, "zero");
    return value_from_integer(vm, divisor == -1 ? 0 : value_as_integer(arguments[0]) % divisor);
}

static Value math_atan(Vm *vm, Value *arguments, int count) {
    double y = argument_number(vm, arguments, count, 1);
    double x = argument_is_nil(arguments, count, 2) ? 1 : argument_number(vm, arguments, count, 2);
    return value_from_float(atan2(y, x));
}

static Value math_log(Vm *vm, Value *arguments, int count) {
    double number = argument_number(vm, arguments, count, 1);
    if (argument_is_nil(arguments, count, 2))
        return value_from_float(log(number));
    double base = argument_number(vm, arguments, count, 2);
    if (base == 2)
        return value_from_float(log2(number));
    return value_from_float(base == 10 ? log10(number) : log(number) / log(base));
}

static Value math_pow(Vm *vm, Value *arguments, int count) {
    double base = argument_number(vm, arguments, count, 1);
    return value_from_float(pow(base, argument_number(vm, arguments, count, 2)));
}

static Value math_frexp(Vm *vm, Value *arguments, int count) {
    int exponent;
    double fraction = frexp(argument_number(vm, arguments, count, 1), &exponent);
    return vm_return_pair(vm, value_from_float(fraction), value_from_small(exponent));
}

static Value math_ldexp(Vm *vm, Value *arguments, int count) {
    double fraction = argument_number(vm, arguments, count, 1);
    return value_from_float(ldexp(fraction, (int)argument_integer(vm, arguments, count, 2)));
}

ALWAYS_INLINE bool is_less(Vm *vm, Value a, Value b) {
    if (value_is_small(a) && value_is_small(b))
        return a < b;
    if (value_is_float(a) && value_is_float(b))
        return value_as_float(a) < value_as_float(b);
    return operator_less(vm, a, b);
}

static Value math_max(Vm *vm, Value *arguments, int count) {
    Value greatest = argument_any(vm, arguments, count, 1);
    for (int i = 1; i < count; i++)
        greatest = is_less(vm, greatest, arguments[i]) ? arguments[i] : greatest;
    return greatest;
}

static Value math_min(Vm *vm, Value *arguments, int count) {
    Value least = argument_any(vm, arguments, count, 1);
    for (int i = 1; i < count; i++)
        least = is_less(vm, arguments[i], least) ? arguments[i] : least;
    return least;
}

static Value math_tointeger(Vm *vm, Value *arguments, int count) {
    int64_t integer;
    return value_to_integer(argument_any(vm, arguments, count, 1), &integer)
               ? value_from_integer(vm, integer)
               : VALUE_NIL;
}

enum { NAME_OF_INTEGERS, NAME_OF_FLOATS, NAME_COUNT };

static Value math_type(Vm *vm, Value *arguments, int count) {
    Value value = argument_any(vm, arguments, count, 1);
    if (!value_is_number(value))
        return VALUE_NIL;
    return native_self(arguments)
        ->upvalues[value_is_float(value) ? NAME_OF_FLOATS : NAME_OF_INTEGERS];
}

static Value math_ult(Vm *vm, Value *arguments, int count) {
    uint64_t a = (uint64_t)argument_integer(vm, arguments, count, 1);
    return value_from_boolean(a < (uint64_t)argument_integer(vm, arguments, count, 2));
}

Table *math_open(Vm *vm) {
#define X(name, function) {#name, math_##name},
    static const LibraryFunction functions[] = {
        {"abs", math_abs},     {"atan", math_atan},
        {"atan2", math_atan},  {"ceil", math_ceil},
        {"floor", math_floor}, {"fmod", math_fmod},
        {"frexp", math_frexp}, {"ldexp", math_ldexp},
        {"log", math_log},     {"max", math_max},
        {"min", math_min},     {"modf", math_modf},
        {"pow", math_pow},     {"tointeger", math_tointeger},
        {"ult", math_ult},     UNARY_FUNCTIONS(X){0},
    };
#undef X
    Table *math = library_new(vm, functions, VALUE_NIL);
    random_add(vm, math);

    Native *type = native_new(vm, math_type, NAME_COUNT);
    type->upvalues[NAME_OF_INTEGERS] = library_text(vm, "integer");
    type->upvalues[NAME_OF_FLOATS] = library_text(vm, "float");
    library_set(vm, math, "type", value_from_object(type));

    library_set(vm, math, "pi", value_from_float(M_PI));
    library_set(vm, math, "huge", value_from_float(INFINITY));
    library_set(vm, math, "maxinteger", value_from_integer(vm, INT64_MAX));
    library_set(vm, math, "mininteger", value_from_integer(vm, INT64_MIN));
    return math;
}
