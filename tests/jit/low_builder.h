/* Shorthand for writing low-level code by hand. */
#ifndef TVM_TESTS_JIT_LOW_BUILDER_H
#define TVM_TESTS_JIT_LOW_BUILDER_H

#include "jit/low.h"

#include <stdio.h>
#include <stdlib.h>

static inline LowVariableId build_variable(LowFunction *function, LowType type) {
    VECTOR_PUSH(function->variables, (LowVariable){.type = type});
    return function->variables.count - 1;
}

static inline LowVariableId build_constant(LowFunction *function, LowType type, uint64_t bits) {
    VECTOR_PUSH(function->variables, (LowVariable){bits, type, true});
    return function->variables.count - 1;
}

static inline LowVariableId build_word(LowFunction *function, uint64_t bits) {
    return build_constant(function, LOW_WORD, bits);
}

static inline void build_statement(LowFunction *function, LowOperation operation, uint32_t target,
                                   uint32_t a, uint32_t b) {
    VECTOR_PUSH(function->statements,
                (LowStatement){.operation = operation, .target = target, .a = a, .b = b});
}

/* For labels, jumps, arguments, returns and calls whose result is dropped. */
static inline void build_effect(LowFunction *function, LowOperation operation, uint32_t a) {
    build_statement(function, operation, LOW_NO_VARIABLE, a, LOW_NO_VARIABLE);
}

static inline LowVariableId build_binary(LowFunction *function, LowOperation operation,
                                         LowType result, LowVariableId a, LowVariableId b) {
    LowVariableId target = build_variable(function, result);
    build_statement(function, operation, target, a, b);
    return target;
}

static inline LowVariableId build_unary(LowFunction *function, LowOperation operation,
                                        LowType result, LowVariableId a) {
    return build_binary(function, operation, result, a, LOW_NO_VARIABLE);
}

static inline void build_move(LowFunction *function, LowVariableId target, LowVariableId value) {
    build_statement(function, LOW_MOVE, target, value, LOW_NO_VARIABLE);
}

static inline LowStatement *build_last(LowFunction *function) {
    return &function->statements.items[function->statements.count - 1];
}

static inline LowVariableId build_load(LowFunction *function, LowType type, uint16_t width,
                                       LowVariableId address, int32_t offset) {
    LowVariableId target = build_unary(function, LOW_LOAD, type, address);
    build_last(function)->width = width;
    build_last(function)->offset = offset;
    return target;
}

static inline void build_store(LowFunction *function, uint16_t width, LowVariableId address,
                               int32_t offset, LowVariableId value) {
    build_statement(function, LOW_STORE, LOW_NO_VARIABLE, address, value);
    build_last(function)->width = width;
    build_last(function)->offset = offset;
}

static inline uint32_t build_block(LowFunction *function) {
    return function->block_count++;
}

static inline void build_branch(LowFunction *function, LowVariableId condition, float probability,
                                uint32_t if_true, uint32_t if_false) {
    build_statement(function, LOW_BRANCH, if_false, condition, if_true);
    build_last(function)->probability = probability;
}

/* With its parameters, and its entry block begun. */
static inline LowFunction build_function(const char *name) {
    LowFunction function = {0};
    snprintf(function.name, sizeof function.name, "%s", name);
    for (int i = 0; i < LOW_PARAMETER_COUNT; i++)
        build_variable(&function, LOW_WORD);
    build_effect(&function, LOW_LABEL, build_block(&function));
    return function;
}

static inline void build_release(LowFunction *function) {
    free(function->variables.items);
    free(function->statements.items);
}

#endif
