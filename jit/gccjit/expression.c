/* One libgccjit expression per operation: see expression.h. */
#include "jit/gccjit/expression.h"

#define SIGN_BIT ((uint64_t)1 << 63)

/* GCC keeps a probability in whole steps of this size, and rounds down. */
static const double PROBABILITY_STEP = 1e-4;

gcc_jit_type *expression_type(gcc_jit_context *context, LowType type) {
    static const enum gcc_jit_types TYPES[] = {[LOW_WORD] = GCC_JIT_TYPE_UNSIGNED_LONG,
                                               [LOW_FLOAT] = GCC_JIT_TYPE_DOUBLE,
                                               [LOW_BOOL] = GCC_JIT_TYPE_BOOL};
    return gcc_jit_context_get_type(context, TYPES[type]);
}

static bool is(gcc_jit_context *context, gcc_jit_rvalue *value, LowType type) {
    return gcc_jit_rvalue_get_type(value) == expression_type(context, type);
}

static gcc_jit_rvalue *word(gcc_jit_context *context, uint64_t bits) {
    return gcc_jit_context_new_rvalue_from_long(context, expression_type(context, LOW_WORD),
                                                (long)bits);
}

static gcc_jit_rvalue *convert(gcc_jit_context *context, gcc_jit_rvalue *value, LowType type) {
    if (is(context, value, type))
        return value;
    return gcc_jit_context_new_cast(context, NULL, value, expression_type(context, type));
}

static gcc_jit_rvalue *bitcast(gcc_jit_context *context, gcc_jit_rvalue *value, LowType type) {
    if (is(context, value, type))
        return value;
    return gcc_jit_context_new_bitcast(context, NULL, value, expression_type(context, type));
}

/* Floats stay as they are. */
static gcc_jit_rvalue *with_sign(gcc_jit_context *context, gcc_jit_rvalue *value) {
    if (is(context, value, LOW_FLOAT))
        return value;
    return gcc_jit_context_new_cast(context, NULL, value,
                                    gcc_jit_context_get_type(context, GCC_JIT_TYPE_LONG));
}

static gcc_jit_rvalue *convert_value(gcc_jit_context *context, gcc_jit_rvalue *value,
                                     LowType type) {
    if (is(context, value, LOW_FLOAT) != (type == LOW_FLOAT))
        value = gcc_jit_context_new_cast(context, NULL, value,
                                         gcc_jit_context_get_type(context, GCC_JIT_TYPE_LONG));
    return convert(context, value, type);
}

gcc_jit_rvalue *expression_constant(gcc_jit_context *context, const LowVariable *constant) {
    /* By way of its bits, a float keeps its sign and payload; GCC folds the cast. */
    gcc_jit_rvalue *bits = word(context, constant->bits);
    return constant->type == LOW_FLOAT ? bitcast(context, bits, LOW_FLOAT)
                                       : convert(context, bits, constant->type);
}

static gcc_jit_rvalue *binary(gcc_jit_context *context, enum gcc_jit_binary_op operation,
                              gcc_jit_rvalue *a, gcc_jit_rvalue *b) {
    return gcc_jit_context_new_binary_op(context, NULL, operation, gcc_jit_rvalue_get_type(a), a,
                                         b);
}

static gcc_jit_rvalue *signed_binary(gcc_jit_context *context, enum gcc_jit_binary_op operation,
                                     gcc_jit_rvalue *a, gcc_jit_rvalue *b) {
    gcc_jit_rvalue *result =
        binary(context, operation, with_sign(context, a), with_sign(context, b));
    return is(context, a, LOW_FLOAT) ? result : convert(context, result, LOW_WORD);
}

static gcc_jit_rvalue *unary(gcc_jit_context *context, enum gcc_jit_unary_op operation,
                             gcc_jit_rvalue *a) {
    return gcc_jit_context_new_unary_op(context, NULL, operation, gcc_jit_rvalue_get_type(a), a);
}

static gcc_jit_rvalue *compare(gcc_jit_context *context, enum gcc_jit_comparison comparison,
                               gcc_jit_rvalue *a, gcc_jit_rvalue *b) {
    return gcc_jit_context_new_comparison(context, NULL, comparison, a, b);
}

static gcc_jit_rvalue *signed_compare(gcc_jit_context *context, enum gcc_jit_comparison comparison,
                                      gcc_jit_rvalue *a, gcc_jit_rvalue *b) {
    return compare(context, comparison, with_sign(context, a), with_sign(context, b));
}

/* Lua prints the sign of a NaN, which GCC takes as its own to choose: it would turn `a + -b` into
 * `a - b`. So signs are changed where it cannot see them as such. */
static gcc_jit_rvalue *change_sign(gcc_jit_context *context, enum gcc_jit_binary_op operation,
                                   gcc_jit_rvalue *a, uint64_t mask) {
    gcc_jit_rvalue *bits = bitcast(context, a, LOW_WORD);
    return bitcast(context, binary(context, operation, bits, word(context, mask)), LOW_FLOAT);
}

static gcc_jit_rvalue *builtin(gcc_jit_context *context, const char *name, int count,
                               gcc_jit_rvalue **arguments) {
    gcc_jit_function *function = gcc_jit_context_get_builtin_function(context, name);
    return gcc_jit_context_new_call(context, NULL, function, count, arguments);
}

static gcc_jit_type *memory_type(gcc_jit_context *context, unsigned width, LowType type) {
    if (width == sizeof(uint64_t))
        return expression_type(context, type == LOW_FLOAT ? LOW_FLOAT : LOW_WORD);
    return gcc_jit_context_get_int_type(context, (int)width, false);
}

gcc_jit_lvalue *expression_memory(gcc_jit_context *context, const LowStatement *statement,
                                  LowType type, gcc_jit_rvalue *address) {
    gcc_jit_type *element = memory_type(context, statement->width, type);
    if (statement->offset)
        address = binary(context, GCC_JIT_BINARY_OP_PLUS, address,
                         word(context, (uint64_t)(int64_t)statement->offset));
    return gcc_jit_rvalue_dereference(
        gcc_jit_context_new_bitcast(context, NULL, address, gcc_jit_type_get_pointer(element)),
        NULL);
}

gcc_jit_rvalue *expression_compute(gcc_jit_context *context, const LowStatement *statement,
                                   LowType result, gcc_jit_rvalue *a, gcc_jit_rvalue *b) {
    switch (statement->operation) {
    case LOW_ADD: return binary(context, GCC_JIT_BINARY_OP_PLUS, a, b);
    case LOW_SUBTRACT: return binary(context, GCC_JIT_BINARY_OP_MINUS, a, b);
    case LOW_MULTIPLY: return binary(context, GCC_JIT_BINARY_OP_MULT, a, b);
    case LOW_DIVIDE: return signed_binary(context, GCC_JIT_BINARY_OP_DIVIDE, a, b);
    case LOW_REMAINDER: return signed_binary(context, GCC_JIT_BINARY_OP_MODULO, a, b);
    case LOW_NEGATE:
        return result == LOW_FLOAT
                   ? change_sign(context, GCC_JIT_BINARY_OP_BITWISE_XOR, a, SIGN_BIT)
                   : unary(context, GCC_JIT_UNARY_OP_MINUS, a);
    case LOW_AND: return binary(context, GCC_JIT_BINARY_OP_BITWISE_AND, a, b);
    case LOW_OR: return binary(context, GCC_JIT_BINARY_OP_BITWISE_OR, a, b);
    case LOW_XOR: return binary(context, GCC_JIT_BINARY_OP_BITWISE_XOR, a, b);
    case LOW_SHIFT_LEFT: return binary(context, GCC_JIT_BINARY_OP_LSHIFT, a, b);
    case LOW_SHIFT_RIGHT: return binary(context, GCC_JIT_BINARY_OP_RSHIFT, a, b);
    case LOW_SHIFT_SIGNED: return signed_binary(context, GCC_JIT_BINARY_OP_RSHIFT, a, b);
    case LOW_SQRT: return builtin(context, "__builtin_sqrt", 1, &a);
    case LOW_FLOOR: return builtin(context, "__builtin_floor", 1, &a);
    case LOW_CEIL: return builtin(context, "__builtin_ceil", 1, &a);
    case LOW_ABS: return change_sign(context, GCC_JIT_BINARY_OP_BITWISE_AND, a, ~SIGN_BIT);
    case LOW_NOT: return unary(context, GCC_JIT_UNARY_OP_LOGICAL_NEGATE, a);
    case LOW_CONVERT: return convert_value(context, a, result);
    case LOW_BITCAST: return bitcast(context, a, result);
    case LOW_EQUAL: return compare(context, GCC_JIT_COMPARISON_EQ, a, b);
    case LOW_NOT_EQUAL: return compare(context, GCC_JIT_COMPARISON_NE, a, b);
    case LOW_LESS: return signed_compare(context, GCC_JIT_COMPARISON_LT, a, b);
    case LOW_LESS_EQUAL: return signed_compare(context, GCC_JIT_COMPARISON_LE, a, b);
    case LOW_BELOW: return compare(context, GCC_JIT_COMPARISON_LT, a, b);
    case LOW_BELOW_EQUAL: return compare(context, GCC_JIT_COMPARISON_LE, a, b);
    case LOW_LOAD:
    case LOW_LOAD_VOLATILE:
        return convert(context,
                       gcc_jit_lvalue_as_rvalue(expression_memory(context, statement, result, a)),
                       result);
    case LOW_STACK_ADDRESS: /* unlike __builtin_frame_address, this needs no frame pointer */
        return bitcast(context, builtin(context, "__builtin_dwarf_cfa", 0, NULL), LOW_WORD);
    default: return a;
    }
}

gcc_jit_rvalue *expression_expect(gcc_jit_context *context, gcc_jit_rvalue *condition,
                                  float probability) {
    if (!(probability >= 0))
        return condition;
    double rounded = probability + PROBABILITY_STEP / 2;
    gcc_jit_type *integer = gcc_jit_context_get_type(context, GCC_JIT_TYPE_LONG);
    gcc_jit_rvalue *arguments[] = {
        with_sign(context, condition), gcc_jit_context_one(context, integer),
        gcc_jit_context_new_rvalue_from_double(context, expression_type(context, LOW_FLOAT),
                                               rounded < 1 ? rounded : 1)};
    gcc_jit_rvalue *hinted =
        builtin(context, "__builtin_expect_with_probability", COUNT_OF(arguments), arguments);
    return compare(context, GCC_JIT_COMPARISON_NE, hinted, gcc_jit_context_zero(context, integer));
}
