/* Constant folding. Whatever would raise an error is left for run time, and so is NaN, which
 * cannot be a constant because it equals nothing. */
#include "vm/syntax/parser.h"

#include <math.h>

static bool is_number(const Expression *expression) {
    return expression->kind == EXPRESSION_INTEGER || expression->kind == EXPRESSION_FLOAT;
}

static double as_float(const Expression *number) {
    return number->kind == EXPRESSION_FLOAT ? number->number : (double)number->integer;
}

static bool as_integer(const Expression *expression, int64_t *integer) {
    if (expression->kind == EXPRESSION_FLOAT)
        return float_to_integer(expression->number, integer);
    *integer = expression->integer;
    return expression->kind == EXPRESSION_INTEGER;
}

static bool become_integer(Expression *expression, int64_t integer) {
    expression->kind = EXPRESSION_INTEGER;
    expression->integer = integer;
    return true;
}

static bool become_float(Expression *expression, double number) {
    if (isnan(number))
        return false;
    expression->kind = EXPRESSION_FLOAT;
    expression->number = number;
    return true;
}

bool fold_unary(Operation operation, Expression *left) {
    int64_t integer = 0;
    if (operation == OPERATION_NOT && expression_is_literal(left)) {
        left->kind = expression_is_truthy(left) ? EXPRESSION_FALSE : EXPRESSION_TRUE;
        return true;
    }
    if (operation == OPERATION_NEGATE && left->kind == EXPRESSION_FLOAT)
        return become_float(left, -left->number);
    if ((operation == OPERATION_NEGATE || operation == OPERATION_BNOT) &&
        as_integer(left, &integer))
        return become_integer(left, operation == OPERATION_NEGATE ? -integer : ~integer);
    return false;
}

static bool fold_integers(Operation operation, Expression *result, int64_t a, int64_t b) {
    switch (operation) {
    case OPERATION_ADD: return become_integer(result, a + b);
    case OPERATION_SUB: return become_integer(result, a - b);
    case OPERATION_MUL: return become_integer(result, a * b);
    case OPERATION_IDIV: return b != 0 && become_integer(result, integer_floor_divide(a, b));
    case OPERATION_MOD: return b != 0 && become_integer(result, integer_modulo(a, b));
    case OPERATION_BAND: return become_integer(result, a & b);
    case OPERATION_BOR: return become_integer(result, a | b);
    case OPERATION_BXOR: return become_integer(result, a ^ b);
    case OPERATION_SHL: return become_integer(result, integer_shift_left(a, b));
    case OPERATION_SHR: return become_integer(result, integer_shift_right(a, b));
    default: return false;
    }
}

static bool fold_floats(Operation operation, Expression *result, double a, double b) {
    switch (operation) {
    case OPERATION_ADD: return become_float(result, a + b);
    case OPERATION_SUB: return become_float(result, a - b);
    case OPERATION_MUL: return become_float(result, a * b);
    case OPERATION_DIV: return become_float(result, a / b);
    case OPERATION_IDIV: return become_float(result, floor(a / b));
    case OPERATION_MOD: return become_float(result, float_modulo(a, b));
    case OPERATION_POW: return become_float(result, float_power(a, b));
    default: return false;
    }
}

bool fold_binary(Operation operation, Expression *left, const Expression *right) {
    if (!is_number(left) || !is_number(right))
        return false;
    bool is_bitwise = operation >= OPERATION_BAND && operation <= OPERATION_SHR;
    bool gives_float = operation == OPERATION_DIV || operation == OPERATION_POW ||
                       left->kind == EXPRESSION_FLOAT || right->kind == EXPRESSION_FLOAT;
    if (gives_float && !is_bitwise)
        return fold_floats(operation, left, as_float(left), as_float(right));
    int64_t a = 0;
    int64_t b = 0;
    return as_integer(left, &a) && as_integer(right, &b) && fold_integers(operation, left, a, b);
}
