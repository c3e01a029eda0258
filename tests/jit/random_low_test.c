/* Random functions, with more live values than registers, tangled loops and calls on likely and
 * unlikely paths, compute the same when compiled as when interpreted here. This guards the pruned
 * passes, the values that are held back, and the stub of rare calls. */
#include "tests/jit/worker_support.h"

#include <math.h>

enum { WORDS = 14, FLOATS = 12, BLOCKS = 12, FUEL = 200, CELLS = WORDS + FLOATS, FUNCTIONS = 24 };
enum {
    MEMORY,
    CALLEE,
    FUEL_LEFT,
    FIRST_WORD = LOW_PARAMETER_COUNT,
    FIRST_FLOAT = FIRST_WORD + WORDS
};

typedef struct Generator {
    LowFunction code;
    unsigned seed;
} Generator;

static uint32_t pick(Generator *generator, size_t count) {
    return (uint32_t)rand_r(&generator->seed) % count;
}

static LowVariableId any_word(Generator *generator) {
    if (pick(generator, 5) == 0)
        return build_word(&generator->code, (uint64_t)pick(generator, 9) << pick(generator, 64));
    return FIRST_WORD + pick(generator, WORDS);
}

static LowVariableId any_float(Generator *generator) {
    return FIRST_FLOAT + pick(generator, FLOATS);
}

static void add_call(Generator *generator) {
    LowVariableId arguments[LOW_ARGUMENT_LIMIT];
    for (size_t i = 0; i < LOW_ARGUMENT_LIMIT; i++)
        arguments[i] = i == 0 ? MEMORY : any_word(generator);
    for (size_t i = 0; i < LOW_ARGUMENT_LIMIT; i++)
        build_effect(&generator->code, LOW_ARGUMENT, arguments[i]);
    LowVariableId target =
        pick(generator, 3) ? FIRST_WORD + pick(generator, WORDS) : LOW_NO_VARIABLE;
    build_statement(&generator->code, LOW_CALL, target, CALLEE, LOW_NO_VARIABLE);
}

/* A temporary, perhaps a store or a call, and then the temporary's use. */
static void add_step(Generator *generator) {
    static const LowOperation OPERATIONS[] = {LOW_ADD, LOW_SUBTRACT, LOW_MULTIPLY, LOW_XOR};
    LowFunction *code = &generator->code;
    LowVariableId a = any_word(generator), b = any_word(generator);
    int32_t offset = 8 * (int32_t)pick(generator, 2);
    LowVariableId temporary =
        pick(generator, 3) ? build_binary(code, OPERATIONS[pick(generator, 4)], LOW_WORD, a, b)
                           : build_load(code, LOW_WORD, 8, MEMORY, offset);
    if (pick(generator, 4) == 0)
        build_store(code, (uint16_t)(1 << pick(generator, 4)), MEMORY, offset, b);
    if (pick(generator, 4) == 0)
        add_call(generator);
    if (pick(generator, 2)) {
        build_statement(code, LOW_ADD, FIRST_WORD + pick(generator, WORDS), temporary, a);
    } else {
        LowVariableId converted = build_unary(code, LOW_CONVERT, LOW_FLOAT, temporary);
        LowVariableId target = any_float(generator);
        build_statement(code, LOW_ADD, target, any_float(generator), converted);
    }
}

static void add_block(Generator *generator, uint32_t number, uint32_t done) {
    static const float PROBABILITIES[] = {-1, 0, 0.001F, 0.3F, 0.999F, 1};
    LowFunction *code = &generator->code;
    uint32_t body = build_block(code), side = build_block(code), join = build_block(code);
    build_effect(code, LOW_LABEL, number);
    build_statement(code, LOW_SUBTRACT, FUEL_LEFT, FUEL_LEFT, build_word(code, 1));
    build_branch(code, build_binary(code, LOW_EQUAL, LOW_BOOL, FUEL_LEFT, build_word(code, 0)), 0,
                 done, body);
    const uint32_t parts[] = {body, side, join};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        build_effect(code, LOW_LABEL, parts[i]);
        for (uint32_t steps = pick(generator, 4); steps > 0; steps--)
            add_step(generator);
        LowVariableId a = any_word(generator), b = any_word(generator);
        uint32_t if_true = i == 0 ? side : 1 + pick(generator, BLOCKS);
        uint32_t if_false = i < 2 ? join : 1 + number % BLOCKS;
        build_branch(code, build_binary(code, LOW_BELOW, LOW_BOOL, a, b),
                     PROBABILITIES[pick(generator, COUNT_OF(PROBABILITIES))], if_true, if_false);
    }
}

/* Loads its variables from memory, runs until the fuel is spent, and stores them again. */
static LowFunction random_function(unsigned seed) {
    Generator generator = {build_function(""), seed};
    LowFunction *code = &generator.code;
    snprintf(code->name, sizeof code->name, "random%u", seed);
    for (int32_t i = 0; i < CELLS; i++)
        build_load(code, i < WORDS ? LOW_WORD : LOW_FLOAT, 8, MEMORY, 8 * i);
    code->block_count += BLOCKS;
    uint32_t done = build_block(code);
    build_effect(code, LOW_JUMP, 1);
    for (uint32_t number = 1; number <= BLOCKS; number++)
        add_block(&generator, number, done);
    build_effect(code, LOW_LABEL, done);
    for (int32_t i = 0; i < CELLS; i++)
        build_store(code, 8, MEMORY, 8 * i, FIRST_WORD + i);
    build_effect(code, LOW_RETURN, FUEL_LEFT);
    return *code;
}

/* Changes memory, needs an aligned stack, and leaves no register that it may use as it was. */
static uint64_t callee(uint64_t *memory, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                       uint64_t f) {
    if ((uintptr_t)__builtin_frame_address(0) % 16 != 0)
        abort();
#ifdef __x86_64__
    __asm__ volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; notq %%\\r; .endr;"
                     ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; pxor %%xmm\\n, %%xmm\\n; .endr"
                     :
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1",
                       "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
                       "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#endif
    memory[0] += b;
    return memory[1] + 3 * c + 5 * d + 7 * e + 11 * f;
}

typedef union Register {
    uint64_t word;
    double number;
} Register;

static Register evaluate(const LowStatement *statement, LowType type, Register a, Register b) {
    switch (statement->operation) {
    case LOW_ADD:
        return type == LOW_FLOAT ? (Register){.number = a.number + b.number}
                                 : (Register){a.word + b.word};
    case LOW_SUBTRACT: return (Register){a.word - b.word};
    case LOW_MULTIPLY: return (Register){a.word * b.word};
    case LOW_XOR: return (Register){a.word ^ b.word};
    case LOW_EQUAL: return (Register){a.word == b.word};
    case LOW_BELOW: return (Register){a.word < b.word};
    case LOW_CONVERT: return (Register){.number = (double)(int64_t)a.word};
    default: return (Register){*(uint64_t *)(a.word + statement->offset)};
    }
}

static const LowStatement *find_block(const LowFunction *code, uint32_t number) {
    const LowStatement *statement = code->statements.items;
    while (statement->operation != LOW_LABEL || statement->a != number)
        statement++;
    return statement;
}

static void interpret(const LowFunction *code, uint64_t *memory) {
    Register *values = memory_zeroed(code->variables.count, sizeof *values);
    for (uint32_t i = 0; i < code->variables.count; i++)
        values[i].word = code->variables.items[i].bits;
    values[MEMORY].word = (uintptr_t)memory;
    values[FUEL_LEFT].word = FUEL;
    for (const LowStatement *at = code->statements.items; at->operation != LOW_RETURN; at++) {
        switch (at->operation) {
        case LOW_LABEL:
        case LOW_ARGUMENT: break;
        case LOW_JUMP: at = find_block(code, at->a); break;
        case LOW_BRANCH: at = find_block(code, values[at->a].word ? at->b : at->target); break;
        case LOW_STORE: memcpy((char *)memory + at->offset, &values[at->b], at->width); break;
        case LOW_CALL: {
            uint64_t result =
                callee(memory, values[at[-5].a].word, values[at[-4].a].word, values[at[-3].a].word,
                       values[at[-2].a].word, values[at[-1].a].word);
            if (at->target != LOW_NO_VARIABLE)
                values[at->target].word = result;
            break;
        }
        default:
            values[at->target] = evaluate(at, code->variables.items[at->target].type, values[at->a],
                                          values[at->b == LOW_NO_VARIABLE ? at->a : at->b]);
        }
    }
    free(values);
}

Test(random_low, compiled_agrees_with_interpreted, .timeout = 120) {
    Worker *worker = real_worker();
    for (unsigned seed = 1; seed <= FUNCTIONS; seed++) {
        LowFunction code = random_function(seed);
        worker_submit(worker, &code, 1, false);
        uint64_t expected[CELLS], actual[CELLS];
        for (size_t i = 0; i < CELLS; i++)
            expected[i] = actual[i] = (Register){.number = sqrt((double)(seed + i))}.word;
        interpret(&code, expected);
        WorkerResult result = expect_done(worker);
        find_compiled(&result, code.name)((uintptr_t)actual, (uintptr_t)callee, FUEL, 0);
        cr_expect_arr_eq(actual, expected, sizeof expected, "seed %u", seed);
        release_result(&result);
        build_release(&code);
    }
    worker_free(worker);
}
