/* Low-level code, compiled by the real worker, means what jit/low.h says and comes out well. */
#include "tests/jit/sample_unit.h"
#include "tests/jit/worker_support.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

TestSuite(low, .timeout = 120);

static uint64_t bits_of(double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static double float_of(uint64_t bits) {
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static WorkerResult compile(LowFunction *functions, size_t count) {
    Worker *worker = real_worker();
    submit(worker, functions, count, true);
    WorkerResult result = expect_done(worker);
    worker_free(worker);
    return result;
}

/* Operations. */

typedef struct Signature {
    LowOperation operation;
    LowType operand, result;
    int operand_count;
} Signature;

#define WORDS(operation, result)                                                                   \
    { operation, LOW_WORD, result, 2 }
#define FLOATS(operation, result)                                                                  \
    { operation, LOW_FLOAT, result, 2 }

static const Signature SIGNATURES[] = {
    WORDS(LOW_ADD, LOW_WORD),
    WORDS(LOW_SUBTRACT, LOW_WORD),
    WORDS(LOW_MULTIPLY, LOW_WORD),
    WORDS(LOW_DIVIDE, LOW_WORD),
    WORDS(LOW_REMAINDER, LOW_WORD),
    WORDS(LOW_AND, LOW_WORD),
    WORDS(LOW_OR, LOW_WORD),
    WORDS(LOW_XOR, LOW_WORD),
    WORDS(LOW_SHIFT_LEFT, LOW_WORD),
    WORDS(LOW_SHIFT_RIGHT, LOW_WORD),
    WORDS(LOW_SHIFT_SIGNED, LOW_WORD),
    WORDS(LOW_EQUAL, LOW_BOOL),
    WORDS(LOW_NOT_EQUAL, LOW_BOOL),
    WORDS(LOW_LESS, LOW_BOOL),
    WORDS(LOW_LESS_EQUAL, LOW_BOOL),
    WORDS(LOW_BELOW, LOW_BOOL),
    WORDS(LOW_BELOW_EQUAL, LOW_BOOL),
    FLOATS(LOW_ADD, LOW_FLOAT),
    FLOATS(LOW_SUBTRACT, LOW_FLOAT),
    FLOATS(LOW_MULTIPLY, LOW_FLOAT),
    FLOATS(LOW_DIVIDE, LOW_FLOAT),
    FLOATS(LOW_EQUAL, LOW_BOOL),
    FLOATS(LOW_NOT_EQUAL, LOW_BOOL),
    FLOATS(LOW_LESS, LOW_BOOL),
    FLOATS(LOW_LESS_EQUAL, LOW_BOOL),
    {LOW_AND, LOW_BOOL, LOW_BOOL, 2},
    {LOW_OR, LOW_BOOL, LOW_BOOL, 2},
    {LOW_MOVE, LOW_WORD, LOW_WORD, 1},
    {LOW_MOVE, LOW_FLOAT, LOW_FLOAT, 1},
    {LOW_MOVE, LOW_BOOL, LOW_BOOL, 1},
    {LOW_NOT, LOW_BOOL, LOW_BOOL, 1},
    {LOW_NEGATE, LOW_WORD, LOW_WORD, 1},
    {LOW_NEGATE, LOW_FLOAT, LOW_FLOAT, 1},
    {LOW_SQRT, LOW_FLOAT, LOW_FLOAT, 1},
    {LOW_FLOOR, LOW_FLOAT, LOW_FLOAT, 1},
    {LOW_CEIL, LOW_FLOAT, LOW_FLOAT, 1},
    {LOW_ABS, LOW_FLOAT, LOW_FLOAT, 1},
    {LOW_CONVERT, LOW_WORD, LOW_FLOAT, 1},
    {LOW_CONVERT, LOW_FLOAT, LOW_WORD, 1},
    {LOW_CONVERT, LOW_BOOL, LOW_WORD, 1},
    {LOW_CONVERT, LOW_WORD, LOW_BOOL, 1},
};

enum { SAMPLE_OPERANDS = 9 };

static uint64_t operand_at(LowType type, size_t index) {
    const int64_t words[SAMPLE_OPERANDS] = {0, 1, -1, 2, 63, -7, 1LL << 40, INT64_MAX, INT64_MIN};
    const double floats[SAMPLE_OPERANDS] = {0.0, -0.0, 1, -1, -2.5, 1e-310, INFINITY, NAN, -NAN};
    if (type == LOW_FLOAT)
        return bits_of(floats[index]);
    return type == LOW_BOOL ? index % 2 : (uint64_t)words[index];
}

static uint64_t word_reference(const Signature *signature, uint64_t a, uint64_t b) {
    switch (signature->operation) {
    case LOW_ADD: return a + b;
    case LOW_SUBTRACT: return a - b;
    case LOW_MULTIPLY: return a * b;
    case LOW_DIVIDE: return (uint64_t)((int64_t)a / (int64_t)b);
    case LOW_REMAINDER: return (uint64_t)((int64_t)a % (int64_t)b);
    case LOW_NEGATE: return -a;
    case LOW_AND: return a & b;
    case LOW_OR: return a | b;
    case LOW_XOR: return a ^ b;
    case LOW_SHIFT_LEFT: return a << b;
    case LOW_SHIFT_RIGHT: return a >> b;
    case LOW_SHIFT_SIGNED: return (uint64_t)((int64_t)a >> b);
    case LOW_NOT: return !a;
    case LOW_CONVERT: return signature->result == LOW_FLOAT ? bits_of((double)(int64_t)a) : a != 0;
    case LOW_EQUAL: return a == b;
    case LOW_NOT_EQUAL: return a != b;
    case LOW_LESS: return (int64_t)a < (int64_t)b;
    case LOW_LESS_EQUAL: return (int64_t)a <= (int64_t)b;
    case LOW_BELOW: return a < b;
    case LOW_BELOW_EQUAL: return a <= b;
    default: return a;
    }
}

/* Volatile, so that it is the processor that answers. */
static uint64_t float_reference(LowOperation operation, volatile double a, volatile double b) {
    switch (operation) {
    case LOW_ADD: return bits_of(a + b);
    case LOW_SUBTRACT: return bits_of(a - b);
    case LOW_MULTIPLY: return bits_of(a * b);
    case LOW_DIVIDE: return bits_of(a / b);
    case LOW_NEGATE: return bits_of(-a);
    case LOW_SQRT: return bits_of(sqrt(a));
    case LOW_FLOOR: return bits_of(floor(a));
    case LOW_CEIL: return bits_of(ceil(a));
    case LOW_ABS: return bits_of(fabs(a));
    case LOW_CONVERT: return (uint64_t)(int64_t)a;
    case LOW_EQUAL: return a == b;
    case LOW_NOT_EQUAL: return a != b;
    case LOW_LESS: return a < b;
    case LOW_LESS_EQUAL: return a <= b;
    default: return bits_of(a);
    }
}

static bool is_defined(const Signature *signature, uint64_t a, uint64_t b) {
    LowOperation operation = signature->operation;
    if (signature->operand == LOW_FLOAT) {
        if (operation == LOW_CONVERT)
            return isfinite(float_of(a));
        /* Which of two NaNs comes out depends on the order of the operands, in C too. */
        bool commutes = operation == LOW_ADD || operation == LOW_MULTIPLY;
        return !(commutes && a != b && isnan(float_of(a)) && isnan(float_of(b)));
    }
    if (operation == LOW_DIVIDE || operation == LOW_REMAINDER)
        return b != 0 && b != UINT64_MAX;
    return operation < LOW_SHIFT_LEFT || operation > LOW_SHIFT_SIGNED || b < 64;
}

enum { PAIR_COUNT = SAMPLE_OPERANDS * SAMPLE_OPERANDS };
enum { CONSTANT_A = 1, CONSTANT_B = 2 };

static LowVariableId build_operand(LowFunction *function, LowType type, size_t index,
                                   bool is_constant) {
    if (is_constant)
        return build_constant(function, type, operand_at(type, index));
    return build_load(function, type, 8, 0, (int32_t)index * 8);
}

/* Applies the operation to every pair of operands at parameter 0, into the array at parameter 1. */
static LowFunction build_pairs(const Signature *signature, unsigned constants, size_t number) {
    LowFunction function = build_function("");
    snprintf(function.name, sizeof function.name, "pairs%zu", number);
    LowType type = signature->operand;
    for (size_t pair = 0; pair < PAIR_COUNT; pair++) {
        size_t i = pair % SAMPLE_OPERANDS, j = pair / SAMPLE_OPERANDS;
        if (!is_defined(signature, operand_at(type, i), operand_at(type, j)) ||
            (signature->operand_count == 1 && j > 0))
            continue;
        LowVariableId a = build_operand(&function, type, i, constants & CONSTANT_A);
        LowVariableId b = build_operand(&function, type, j, constants & CONSTANT_B);
        build_store(&function, 8, 1, (int32_t)pair * 8,
                    build_binary(&function, signature->operation, signature->result, a, b));
    }
    build_effect(&function, LOW_RETURN, 0);
    return function;
}

static void check_pairs(const Signature *signature, Compiled *compiled) {
    uint64_t operands[SAMPLE_OPERANDS], results[PAIR_COUNT];
    for (size_t i = 0; i < SAMPLE_OPERANDS; i++)
        operands[i] = operand_at(signature->operand, i);
    compiled((uintptr_t)operands, (uintptr_t)results, 0, 0);
    size_t count = signature->operand_count == 1 ? SAMPLE_OPERANDS : PAIR_COUNT;
    for (size_t pair = 0; pair < count; pair++) {
        uint64_t a = operands[pair % SAMPLE_OPERANDS], b = operands[pair / SAMPLE_OPERANDS];
        if (!is_defined(signature, a, b))
            continue;
        uint64_t expected = signature->operand == LOW_FLOAT
                                ? float_reference(signature->operation, float_of(a), float_of(b))
                                : word_reference(signature, a, b);
        cr_expect_eq(results[pair], expected,
                     "operation %d of %" PRIx64 " and %" PRIx64 ": %" PRIx64 ", not %" PRIx64,
                     signature->operation, a, b, results[pair], expected);
    }
}

static void check_operations(unsigned constants) {
    LowFunction functions[COUNT_OF(SIGNATURES)];
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        functions[i] = build_pairs(&SIGNATURES[i], constants, i);
    WorkerResult result = compile(functions, COUNT_OF(functions));
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        check_pairs(&SIGNATURES[i], find_compiled(&result, functions[i].name));
    release_result(&result);
}

Test(low, operations_on_variables_agree_with_c) {
    check_operations(0);
}

Test(low, operations_with_one_constant_agree_with_c) {
    check_operations(CONSTANT_A);
    check_operations(CONSTANT_B);
}

Test(low, operations_on_constants_agree_with_c) {
    check_operations(CONSTANT_A | CONSTANT_B);
}

/* Compiles and releases `function`, and calls it once. */
static uint64_t run(LowFunction *function, uint64_t a, uint64_t b, uint64_t c) {
    WorkerResult result = compile(function, 1);
    uint64_t returned = find_compiled(&result, function->name)(a, b, c, 0);
    release_result(&result);
    return returned;
}

static LowVariableId float_parameter(LowFunction *function, LowVariableId parameter) {
    return build_unary(function, LOW_BITCAST, LOW_FLOAT, parameter);
}

static void return_float(LowFunction *function, LowVariableId value) {
    build_effect(function, LOW_RETURN, build_unary(function, LOW_BITCAST, LOW_WORD, value));
}

Test(low, a_product_is_rounded_before_it_is_added) {
    LowFunction f = build_function("unfused");
    LowVariableId x = float_parameter(&f, 0);
    LowVariableId square = build_binary(&f, LOW_MULTIPLY, LOW_FLOAT, x, x);
    return_float(&f, build_binary(&f, LOW_ADD, LOW_FLOAT, square, float_parameter(&f, 1)));
    cr_assert_eq(run(&f, bits_of(1 + 0x1p-30), bits_of(-1 - 0x1p-29), 0), bits_of(0));
}

Test(low, a_negated_nan_keeps_its_new_sign_in_a_sum) {
    LowFunction f = build_function("negated");
    LowVariableId negated = build_unary(&f, LOW_NEGATE, LOW_FLOAT, float_parameter(&f, 1));
    return_float(&f, build_binary(&f, LOW_ADD, LOW_FLOAT, float_parameter(&f, 0), negated));
    cr_assert_eq(run(&f, bits_of(1), bits_of(NAN), 0), bits_of(-NAN));
}

/* Memory. */

Test(low, narrow_loads_extend_with_zeros_and_narrow_stores_spare_their_neighbours) {
    LowFunction f = build_function("widths");
    for (int i = 0; i < 4; i++) {
        uint16_t width = (uint16_t)(1 << i);
        build_store(&f, 8, 0, 8 * i, build_load(&f, LOW_WORD, width, 0, -8));
        build_store(&f, width, 0, 32 + 8 * i, 1);
    }
    build_effect(&f, LOW_RETURN, 0);
    uint64_t memory[9] = {UINT64_MAX};
    run(&f, (uintptr_t)&memory[1], UINT64_MAX, 0);
    const uint64_t masks[] = {UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX};
    cr_assert_arr_eq(&memory[1], masks, sizeof masks);
    cr_assert_arr_eq(&memory[5], masks, sizeof masks);
}

Test(low, a_load_sees_earlier_stores_of_any_type_and_no_later_ones) {
    LowFunction f = build_function("aliased");
    LowVariableId before = build_load(&f, LOW_WORD, 8, 0, 0);
    build_store(&f, 8, 0, 0, build_word(&f, 1));
    build_store(&f, 8, 1, 0, build_constant(&f, LOW_FLOAT, bits_of(2)));
    LowVariableId after = build_load(&f, LOW_WORD, 8, 0, 0);
    build_effect(&f, LOW_RETURN, build_binary(&f, LOW_ADD, LOW_WORD, before, after));
    uint64_t cell = 5;
    cr_assert_eq(run(&f, (uintptr_t)&cell, (uintptr_t)&cell, 0), 5 + bits_of(2));
}

Test(low, a_value_is_computed_before_its_operand_is_reassigned) {
    LowFunction f = build_function("reassigned");
    LowVariableId old = build_unary(&f, LOW_MOVE, LOW_WORD, 0);
    build_move(&f, 0, 1);
    build_move(&f, 1, old);
    build_effect(&f, LOW_RETURN, build_binary(&f, LOW_SUBTRACT, LOW_WORD, 0, 1));
    cr_assert_eq(run(&f, 3, 10, 0), 7);
}

Test(low, a_long_chain_of_values_compiles) {
    enum { LENGTH = 30000 }; /* also more than a socket holds */
    LowFunction f = build_function("chain");
    LowVariableId sum = 0, one = build_word(&f, 1);
    for (int i = 0; i < LENGTH; i++)
        sum = build_binary(&f, LOW_ADD, LOW_WORD, sum, one);
    build_effect(&f, LOW_RETURN, sum);
    cr_assert_eq(run(&f, 5, 0, 0), 5 + LENGTH);
}

static volatile sig_atomic_t last_signal;

static void note_signal(int number) {
    last_signal = number;
}

Test(low, a_volatile_load_stays_in_its_loop) {
    LowFunction f = build_function("polled");
    uint32_t loop = build_block(&f), done = build_block(&f);
    build_effect(&f, LOW_JUMP, loop);
    build_effect(&f, LOW_LABEL, loop);
    LowVariableId flag = build_load(&f, LOW_WORD, 4, 0, 0);
    build_last(&f)->operation = LOW_LOAD_VOLATILE;
    build_branch(&f, build_binary(&f, LOW_EQUAL, LOW_BOOL, flag, 1), 1, loop, done);
    build_effect(&f, LOW_LABEL, done);
    build_effect(&f, LOW_RETURN, flag);
    WorkerResult result = compile(&f, 1);
    signal(SIGALRM, note_signal);
    ualarm(10000, 0);
    cr_assert_eq(find_compiled(&result, f.name)((uintptr_t)&last_signal, 0, 0, 0), SIGALRM);
    release_result(&result);
}

/* Calls. */

static double weigh(uint64_t a, double b, uint64_t c, double d, uint64_t e, uint64_t f) {
    return (double)a + 10 * b + 100 * (double)c + 1000 * d + 1e4 * (double)e + 1e5 * (double)f;
}

static void increment(uint64_t *counter) {
    ++*counter;
}

Test(low, calls_pass_words_and_floats_and_may_drop_their_result) {
    LowFunction f = build_function("caller");
    build_effect(&f, LOW_ARGUMENT, 2);
    build_effect(&f, LOW_CALL, 1);
    for (uint64_t i = 1; i <= LOW_ARGUMENT_LIMIT; i++)
        build_effect(&f, LOW_ARGUMENT,
                     i == 2 || i == 4 ? build_constant(&f, LOW_FLOAT, bits_of((double)i))
                                      : build_word(&f, i));
    return_float(&f, build_unary(&f, LOW_CALL, LOW_FLOAT, 0));
    uint64_t counter = 0;
    cr_assert_eq(run(&f, (uintptr_t)weigh, (uintptr_t)increment, (uintptr_t)&counter),
                 bits_of(654321));
    cr_assert_eq(counter, 1);
}

/* Calls `callee` with parameter 0 less one, and returns its own stack address when that is zero. */
static LowFunction build_descent(const char *name, LowOperation call, LowVariableId callee) {
    LowFunction f = build_function(name);
    uint32_t bottom = build_block(&f), deeper = build_block(&f), unreachable = build_block(&f);
    LowVariableId here = build_unary(&f, LOW_STACK_ADDRESS, LOW_WORD, LOW_NO_VARIABLE);
    build_branch(&f, build_binary(&f, LOW_EQUAL, LOW_BOOL, 0, build_word(&f, 0)), -1, bottom,
                 deeper);
    build_effect(&f, LOW_LABEL, bottom);
    build_effect(&f, LOW_RETURN, here);
    build_effect(&f, LOW_LABEL, unreachable);
    build_effect(&f, LOW_JUMP, bottom);
    build_effect(&f, LOW_LABEL, deeper);
    build_effect(&f, LOW_ARGUMENT, build_binary(&f, LOW_SUBTRACT, LOW_WORD, 0, build_word(&f, 1)));
    for (LowVariableId parameter = 1; parameter < LOW_PARAMETER_COUNT; parameter++)
        build_effect(&f, LOW_ARGUMENT, parameter);
    if (call == LOW_TAIL_CALL) {
        build_effect(&f, call, callee);
    } else {
        LowVariableId deepest = build_unary(&f, call, LOW_WORD, callee);
        build_effect(&f, LOW_RETURN, build_binary(&f, LOW_AND, LOW_WORD, deepest, 2));
    }
    return f;
}

Test(low, tail_calls_take_no_stack_and_other_calls_do) {
    LowFunction functions[] = {build_descent("through_pointer", LOW_TAIL_CALL, 1),
                               build_descent("to_itself", LOW_TAIL_CALL, LOW_NO_VARIABLE),
                               build_descent("nested", LOW_CALL, LOW_NO_VARIABLE)};
    WorkerResult result = compile(functions, COUNT_OF(functions));
    for (size_t i = 0; i < 2; i++) {
        Compiled *descend = find_compiled(&result, functions[i].name);
        uint64_t top = descend(0, (uintptr_t)descend, 0, 0);
        cr_assert_eq(descend(10000000, (uintptr_t)descend, 0, 0), top);
        cr_assert_lt((uintptr_t)__builtin_frame_address(0) - top, 65536);
    }
    Compiled *nested = find_compiled(&result, "nested");
    cr_assert_geq(nested(0, 0, UINT64_MAX, 0) - nested(100, 0, UINT64_MAX, 0), 100 * 8);
    cr_assert_null(strstr(result.assembly, "%rsp, %rbp"), "%s", result.assembly);
    release_result(&result);
}

/* The code that comes out. */

static bool true_side_comes_first(float probability) {
    LowFunction f = build_function("sides");
    uint32_t sides[] = {build_block(&f), build_block(&f)}, join = build_block(&f);
    build_branch(&f, build_binary(&f, LOW_LESS, LOW_BOOL, 1, 2), probability, sides[0], sides[1]);
    for (uint32_t i = 0; i < 2; i++) {
        build_effect(&f, LOW_LABEL, sides[i]);
        build_store(&f, 8, 0, i == 0 ? 1112 : 2224, 3);
        build_effect(&f, LOW_JUMP, join);
    }
    build_effect(&f, LOW_LABEL, join);
    build_effect(&f, LOW_RETURN, 0);
    WorkerResult result = compile(&f, 1);
    const char *if_true = strstr(result.assembly, "1112");
    const char *if_false = strstr(result.assembly, "2224");
    cr_assert(if_true && if_false, "%s", result.assembly);
    bool comes_first = if_true < if_false;
    release_result(&result);
    return comes_first;
}

Test(low, opposite_probabilities_give_opposite_layouts) {
    const float likely[] = {0.6F, 0.9F, 1};
    for (size_t i = 0; i < COUNT_OF(likely); i++) {
        cr_assert(true_side_comes_first(likely[i]));
        cr_assert_not(true_side_comes_first(1 - likely[i]));
    }
}

#ifdef __x86_64__
static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part))
        count++;
    return count;
}

Test(low, addresses_and_conditions_fold_into_their_instructions) {
    LowFunction f = sample_unit("unit", 9, EXIT_CHAINED);
    WorkerResult result = compile(&f, 1);
    const char *assembly = result.assembly;
    cr_expect_eq(occurrences(assembly, ",8)"), 3, "one scaled load per element step:\n%s",
                 assembly);
    cr_expect_null(strstr(assembly, "\tsal"), "%s", assembly);
    cr_expect_null(strstr(assembly, "\tset"), "%s", assembly);
    release_result(&result);
}

Test(low, a_rare_call_costs_the_usual_path_no_frame) {
    LowFunction f = build_function("leaf");
    uint32_t slow = build_block(&f), join = build_block(&f);
    build_branch(&f, build_binary(&f, LOW_LESS, LOW_BOOL, 0, 1), 0.01F, slow, join);
    build_effect(&f, LOW_LABEL, slow);
    build_effect(&f, LOW_CALL, 3);
    build_effect(&f, LOW_JUMP, join);
    build_effect(&f, LOW_LABEL, join);
    build_effect(&f, LOW_RETURN, build_binary(&f, LOW_ADD, LOW_WORD, 1, 2));
    WorkerResult result = compile(&f, 1);
    const char *body = strstr(result.assembly, "leaf:");
    cr_assert(strstr(body, "ret") < strstr(body, "push"), "%s", body);
    cr_assert(strstr(body, "ret") < strstr(body, "%rsp"), "%s", body);
    release_result(&result);
}
#endif
