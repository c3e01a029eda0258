/* A made-up unit with the habits of a real one, for measuring compile time and reading the code
 * that comes out: a loop over ten live values whose steps load, check and update fields and
 * elements, allocate and call. It is never run. */
#ifndef TVM_TESTS_JIT_SAMPLE_UNIT_H
#define TVM_TESTS_JIT_SAMPLE_UNIT_H

#include "tests/jit/low_builder.h"
#include "vm/object/value.h"

/* How a failed guard saves the live values and leaves. */
typedef enum ExitStyle {
    EXIT_CHAINED,  /* sets its number and joins a tree of stores, shared as far as possible */
    EXIT_PER_STEP, /* the same, but the guards of one step share the number too */
    EXIT_MERGED,   /* moves every value to a common variable; one block stores them */
    EXIT_SEPARATE, /* has all the stores and the tail call to itself */
    EXIT_STYLE_COUNT
} ExitStyle;

enum { SAMPLE_VM, SAMPLE_BASE, SAMPLE_COUNT, SAMPLE_LINKS };
enum { SAMPLE_TABLES = 3, SAMPLE_INTEGERS = 3, SAMPLE_FLOATS = 4, SAMPLE_LIVE = 10 };
enum { SAMPLE_FIRST_FLOAT = SAMPLE_TABLES + SAMPLE_INTEGERS };

typedef struct SampleExit {
    uint32_t block, chain;
    LowVariableId live[SAMPLE_LIVE];
} SampleExit;

/* Stores one value, and goes on to `next`. */
typedef struct SampleLink {
    uint32_t block, next, slot;
    LowVariableId value;
} SampleLink;

typedef struct Sample {
    LowFunction code;
    ExitStyle style;
    LowVariableId live[SAMPLE_LIVE], exit_number;
    uint32_t leave, step, step_of_last_exit;
    VECTOR(SampleExit) exits;
    VECTOR(SampleLink) links;
} Sample;

static inline LowType sample_type(uint32_t slot) {
    return slot < SAMPLE_FIRST_FLOAT ? LOW_WORD : LOW_FLOAT;
}

static inline LowVariableId sample_with(Sample *sample, LowOperation operation, LowVariableId a,
                                        uint64_t constant) {
    LowType result = operation >= LOW_EQUAL ? LOW_BOOL : LOW_WORD;
    return build_binary(&sample->code, operation, result, a, build_word(&sample->code, constant));
}

static inline LowVariableId sample_load(Sample *sample, LowVariableId address, uint32_t index) {
    return build_load(&sample->code, LOW_WORD, 8, address, (int32_t)index * 8);
}

static inline uint32_t sample_chain(Sample *sample) {
    uint32_t next = sample->leave;
    for (uint32_t slot = 0; slot < SAMPLE_LIVE; slot++) {
        uint32_t i = 0;
        while (i < sample->links.count && (sample->links.items[i].next != next ||
                                           sample->links.items[i].value != sample->live[slot]))
            i++;
        if (i == sample->links.count)
            VECTOR_PUSH(sample->links,
                        (SampleLink){build_block(&sample->code), next, slot, sample->live[slot]});
        next = sample->links.items[i].block;
    }
    return next;
}

static inline void sample_guard(Sample *sample, LowVariableId holds) {
    LowFunction *code = &sample->code;
    if (sample->style != EXIT_PER_STEP || !sample->exits.count ||
        sample->step_of_last_exit != sample->step) {
        SampleExit exit = {.block = build_block(code)};
        if (sample->style <= EXIT_PER_STEP)
            exit.chain = sample_chain(sample);
        memcpy(exit.live, sample->live, sizeof exit.live);
        VECTOR_PUSH(sample->exits, exit);
        sample->step_of_last_exit = sample->step;
    }
    uint32_t next = build_block(code);
    build_branch(code, holds, 1, next, sample->exits.items[sample->exits.count - 1].block);
    build_effect(code, LOW_LABEL, next);
}

static inline LowVariableId sample_call(Sample *sample, LowVariableId argument) {
    LowVariableId callee = sample_load(sample, SAMPLE_LINKS, sample->step % 7);
    build_effect(&sample->code, LOW_ARGUMENT, SAMPLE_VM);
    build_effect(&sample->code, LOW_ARGUMENT, argument);
    return build_unary(&sample->code, LOW_CALL, LOW_WORD, callee);
}

/* `result` is `usual`, unless `rare` holds and a call supplies it. */
static inline LowVariableId sample_diamond(Sample *sample, LowVariableId rare,
                                           LowVariableId usual) {
    LowFunction *code = &sample->code;
    uint32_t slow = build_block(code), join = build_block(code);
    LowVariableId result = build_unary(code, LOW_MOVE, LOW_WORD, usual);
    build_branch(code, rare, 0.001F, slow, join);
    build_effect(code, LOW_LABEL, slow);
    build_move(code, result, sample_call(sample, usual));
    build_effect(code, LOW_JUMP, join);
    build_effect(code, LOW_LABEL, join);
    return result;
}

static inline LowVariableId sample_table(Sample *sample) {
    LowVariableId table =
        sample_load(sample, sample->live[sample->step % SAMPLE_TABLES], 2 + sample->step % 11);
    LowVariableId biased = sample_with(sample, LOW_SUBTRACT, table, VALUE_FIRST_OBJECT);
    sample_guard(sample,
                 sample_with(sample, LOW_BELOW, biased, VALUE_FLOAT_OFFSET - VALUE_FIRST_OBJECT));
    LowVariableId shape = build_load(&sample->code, LOW_WORD, 4, table, 4);
    LowVariableId expected =
        build_load(&sample->code, LOW_WORD, 4, SAMPLE_LINKS, 64 + 8 * (int32_t)(sample->step % 5));
    sample_guard(sample, build_binary(&sample->code, LOW_EQUAL, LOW_BOOL, shape, expected));
    return table;
}

static inline LowVariableId sample_boxed(Sample *sample, LowVariableId value, uint32_t slot) {
    if (slot < SAMPLE_TABLES)
        return value;
    if (slot < SAMPLE_FIRST_FLOAT)
        return sample_with(sample, LOW_ADD, value, VALUE_SMALL_ZERO);
    LowVariableId bits = build_unary(&sample->code, LOW_BITCAST, LOW_WORD, value);
    return sample_with(sample, LOW_ADD, bits, VALUE_FLOAT_OFFSET);
}

/* x = x * t.field + i, and t.other = x */
static inline void sample_float_step(Sample *sample) {
    LowFunction *code = &sample->code;
    LowVariableId table = sample_table(sample);
    LowVariableId bits =
        sample_with(sample, LOW_SUBTRACT, sample_load(sample, table, 3), VALUE_FLOAT_OFFSET);
    sample_guard(sample,
                 sample_with(sample, LOW_BELOW, bits, VALUE_FIRST_SMALL - VALUE_FLOAT_OFFSET));
    uint32_t slot = SAMPLE_FIRST_FLOAT + sample->step / 3 % SAMPLE_FLOATS;
    LowVariableId field = build_unary(code, LOW_BITCAST, LOW_FLOAT, bits);
    LowVariableId product = build_binary(code, LOW_MULTIPLY, LOW_FLOAT, field, sample->live[slot]);
    LowVariableId index = build_unary(code, LOW_CONVERT, LOW_FLOAT, sample->live[SAMPLE_TABLES]);
    sample->live[slot] = build_binary(code, LOW_ADD, LOW_FLOAT, product, index);
    build_store(code, 8, table, 32, sample_boxed(sample, sample->live[slot], slot));
}

/* n = n + t[i], and t.count = n */
static inline void sample_element_step(Sample *sample) {
    LowFunction *code = &sample->code;
    LowVariableId table = sample_table(sample);
    LowVariableId array = sample_load(sample, table, 1), index = sample->live[SAMPLE_TABLES];
    LowVariableId length = build_load(code, LOW_WORD, 4, array, 8);
    sample_guard(sample, build_binary(code, LOW_BELOW, LOW_BOOL, index, length));
    LowVariableId scaled = sample_with(sample, LOW_SHIFT_LEFT, index, 3);
    LowVariableId element =
        sample_load(sample, build_binary(code, LOW_ADD, LOW_WORD, array, scaled), 2);
    sample_guard(sample, build_binary(code, LOW_BELOW_EQUAL, LOW_BOOL,
                                      build_word(code, VALUE_FIRST_SMALL), element));
    uint32_t slot = SAMPLE_TABLES + 1 + sample->step % 2;
    sample->live[slot] = build_binary(code, LOW_ADD, LOW_WORD, sample->live[slot],
                                      sample_with(sample, LOW_SUBTRACT, element, VALUE_SMALL_ZERO));
    LowVariableId boxed = sample_boxed(sample, sample->live[slot], slot);
    LowVariableId is_big = sample_with(sample, LOW_BELOW, boxed, VALUE_FIRST_SMALL);
    build_store(code, 8, table, 40, sample_diamond(sample, is_big, boxed));
}

/* t.field = {u}, or now and then t.field = f(u) */
static inline void sample_object_step(Sample *sample) {
    LowFunction *code = &sample->code;
    LowVariableId table = sample_table(sample), object;
    if (sample->step % 4 == 0) {
        object = sample_call(sample, table);
        sample_guard(sample, sample_with(sample, LOW_NOT_EQUAL, object, VALUE_MULTIPLE));
    } else {
        LowVariableId cursor = sample_load(sample, SAMPLE_VM, 20);
        LowVariableId is_full =
            build_binary(code, LOW_EQUAL, LOW_BOOL, cursor, sample_load(sample, SAMPLE_VM, 21));
        object = sample_diamond(sample, is_full, cursor);
        build_store(code, 8, SAMPLE_VM, 160, sample_with(sample, LOW_ADD, object, 32));
        build_store(code, 8, object, 0, sample_load(sample, SAMPLE_LINKS, 14));
        build_store(code, 8, object, 16, sample->live[0]);
    }
    build_store(code, 8, table, 48, object);
    LowVariableId barrier = build_load(code, LOW_WORD, 1, table, 2);
    sample_diamond(sample, sample_with(sample, LOW_NOT_EQUAL, barrier, 0), table);
}

static inline void sample_save(Sample *sample, LowVariableId value, uint32_t slot) {
    build_store(&sample->code, 8, SAMPLE_BASE, 8 * (int32_t)slot, value);
}

static inline void sample_leave(Sample *sample) {
    LowVariableId callee = sample_load(sample, SAMPLE_LINKS, 15);
    const LowVariableId arguments[] = {SAMPLE_VM, SAMPLE_BASE, sample->exit_number, SAMPLE_LINKS};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        build_effect(&sample->code, LOW_ARGUMENT, arguments[i]);
    build_effect(&sample->code, LOW_TAIL_CALL, callee);
}

static inline void sample_exits(Sample *sample) {
    LowFunction *code = &sample->code;
    LowVariableId merged[SAMPLE_LIVE];
    for (uint32_t slot = 0; slot < SAMPLE_LIVE; slot++)
        merged[slot] = build_variable(code, sample_type(slot));
    for (uint32_t i = 0; i < sample->exits.count; i++) {
        const SampleExit *exit = &sample->exits.items[i];
        build_effect(code, LOW_LABEL, exit->block);
        build_move(code, sample->exit_number, build_word(code, i));
        for (uint32_t slot = 0; slot < SAMPLE_LIVE; slot++) {
            if (sample->style == EXIT_MERGED)
                build_move(code, merged[slot], exit->live[slot]);
            if (sample->style == EXIT_SEPARATE)
                sample_save(sample, exit->live[slot], slot);
        }
        if (sample->style == EXIT_SEPARATE)
            sample_leave(sample);
        else
            build_effect(code, LOW_JUMP,
                         sample->style == EXIT_MERGED ? sample->leave : exit->chain);
    }
    for (uint32_t i = 0; i < sample->links.count; i++) {
        const SampleLink *link = &sample->links.items[i];
        build_effect(code, LOW_LABEL, link->block);
        sample_save(sample, link->value, link->slot);
        build_effect(code, LOW_JUMP, link->next);
    }
    build_effect(code, LOW_LABEL, sample->leave);
    for (uint32_t slot = 0; slot < SAMPLE_LIVE && sample->style == EXIT_MERGED; slot++)
        sample_save(sample, merged[slot], slot);
    sample_leave(sample);
}

/* A step has about three guards. */
static inline LowFunction sample_unit(const char *name, uint32_t step_count, ExitStyle style) {
    Sample sample = {.code = build_function(name), .style = style};
    LowFunction *code = &sample.code;
    uint32_t loop = build_block(code), done = build_block(code);
    sample.leave = build_block(code);
    sample.exit_number = build_variable(code, LOW_WORD);
    LowVariableId carried[SAMPLE_LIVE];
    for (uint32_t slot = 0; slot < SAMPLE_LIVE; slot++)
        sample.live[slot] = carried[slot] =
            build_load(code, sample_type(slot), 8, SAMPLE_BASE, 8 * (int32_t)slot);
    build_effect(code, LOW_JUMP, loop);

    build_effect(code, LOW_LABEL, loop);
    void (*const steps[])(Sample *) = {sample_float_step, sample_element_step, sample_object_step};
    for (; sample.step < step_count; sample.step++)
        steps[sample.step % COUNT_OF(steps)](&sample);
    sample.live[SAMPLE_TABLES] = sample_with(&sample, LOW_ADD, sample.live[SAMPLE_TABLES], 1);
    for (uint32_t slot = SAMPLE_TABLES; slot < SAMPLE_LIVE; slot++)
        build_move(code, carried[slot], sample.live[slot]);
    build_branch(code, build_binary(code, LOW_LESS, LOW_BOOL, carried[SAMPLE_TABLES], SAMPLE_COUNT),
                 0.99F, loop, done);

    build_effect(code, LOW_LABEL, done);
    build_effect(code, LOW_RETURN, carried[SAMPLE_TABLES + 1]);
    sample_exits(&sample);
    free(sample.exits.items);
    free(sample.links.items);
    return sample.code;
}

#endif
