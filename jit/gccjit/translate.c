/* Statements, variables and blocks.
 *
 * A declared variable costs GCC more than a nested expression, so a value that is used only once is
 * held back, in the hope that it can be built into the statement that uses it. Whatever is still
 * held is assigned before the next statement that is not held itself. Nothing therefore moves
 * across an assignment, a store, a call or the end of a block. */
#include "jit/gccjit/translate.h"

#include "jit/gccjit/expression.h"
#include "jit/gccjit/positions.h"
#include "jit/gccjit/rare.h"
#include "jit/gccjit/verify.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the depth of an expression, on which GCC recurses. */
enum { HELD_LIMIT = 32 };

#ifdef __x86_64__
#define FLOAT_REGISTER "=x"
#else
#define FLOAT_REGISTER "=r"
#endif

typedef struct Variable {
    uint32_t use_count, assignment_count;
    gcc_jit_lvalue *local;    /* NULL until needed */
    gcc_jit_rvalue *constant; /* likewise */
    gcc_jit_rvalue *held;
} Variable;

typedef struct Translator {
    gcc_jit_context *context;
    const LowFunction *source;
    gcc_jit_function *function;
    Variable *variables;
    gcc_jit_block **blocks; /* each NULL until needed */
    bool *is_rare;          /* by block */
    gcc_jit_block *block;
    gcc_jit_location *at; /* of the current statement; NULL unless positions are wanted */
    bool in_rare_block, has_rare_calls;
    LowVariableId held[HELD_LIMIT];
    unsigned held_count;
    LowVariableId arguments[LOW_ARGUMENT_LIMIT];
    int argument_count;
} Translator;

static LowType type_of(const Translator *translator, LowVariableId id) {
    return translator->source->variables.items[id].type;
}

static gcc_jit_block *block_at(Translator *translator, uint32_t number) {
    if (!translator->blocks[number])
        translator->blocks[number] = gcc_jit_function_new_block(translator->function, NULL);
    return translator->blocks[number];
}

static gcc_jit_lvalue *new_local(Translator *translator, LowType type) {
    return gcc_jit_function_new_local(translator->function, NULL,
                                      expression_type(translator->context, type), "v");
}

static gcc_jit_lvalue *local_of(Translator *translator, LowVariableId id) {
    Variable *variable = &translator->variables[id];
    if (!variable->local)
        variable->local = new_local(translator, type_of(translator, id));
    return variable->local;
}

static gcc_jit_rvalue *use(Translator *translator, LowVariableId id) {
    Variable *variable = &translator->variables[id];
    const LowVariable *source = &translator->source->variables.items[id];
    if (source->is_constant) {
        if (!variable->constant)
            variable->constant = expression_constant(translator->context, source);
        return variable->constant;
    }
    gcc_jit_rvalue *held = variable->held;
    variable->held = NULL;
    return held ? held : gcc_jit_lvalue_as_rvalue(local_of(translator, id));
}

/* Call it after using a statement's operands and before adding the statement. */
static void release_held(Translator *translator) {
    for (unsigned i = 0; i < translator->held_count; i++) {
        LowVariableId id = translator->held[i];
        if (translator->variables[id].held)
            gcc_jit_block_add_assignment(translator->block, translator->at,
                                         local_of(translator, id), use(translator, id));
    }
    translator->held_count = 0;
}

static void assign(Translator *translator, gcc_jit_lvalue *place, gcc_jit_rvalue *value) {
    release_held(translator);
    gcc_jit_block_add_assignment(translator->block, translator->at, place, value);
}

/* An empty piece of assembly, which GCC cannot see through. Its operands must exist already, or
 * libgccjit crashes. */
static gcc_jit_extended_asm *add_barrier(Translator *translator) {
    return gcc_jit_block_add_extended_asm(translator->block, translator->at, "");
}

/* When GCC folds arithmetic on a zero, an infinity or a NaN, a NaN may come out with another sign
 * than the processor would give it, and Lua prints that sign. So GCC is not told what they are. */
static gcc_jit_rvalue *use_for_float(Translator *translator, LowVariableId id) {
    const LowVariable *source = &translator->source->variables.items[id];
    double number = 0;
    memcpy(&number, &source->bits, sizeof number);
    if (!source->is_constant || source->type != LOW_FLOAT || (isfinite(number) && number != 0))
        return use(translator, id);
    gcc_jit_rvalue *constant = use(translator, id);
    gcc_jit_lvalue *hidden = new_local(translator, LOW_FLOAT);
    gcc_jit_extended_asm *barrier = add_barrier(translator);
    gcc_jit_extended_asm_add_output_operand(barrier, NULL, FLOAT_REGISTER, hidden);
    gcc_jit_extended_asm_add_input_operand(barrier, NULL, "0", constant);
    return gcc_jit_lvalue_as_rvalue(hidden);
}

/* libgccjit 12 ignores the qualifier `volatile` behind a pointer. */
static void forget_memory(Translator *translator) {
    release_held(translator);
    gcc_jit_extended_asm *barrier = add_barrier(translator);
    gcc_jit_extended_asm_set_volatile_flag(barrier, true);
    gcc_jit_extended_asm_add_clobber(barrier, "memory");
}

static void translate_value(Translator *translator, const LowStatement *statement) {
    if (statement->operation == LOW_LOAD_VOLATILE)
        forget_memory(translator);
    Roles roles = verify_roles(statement->operation);
    LowType type = type_of(translator, statement->target);
    gcc_jit_rvalue *(*operand)(Translator *, LowVariableId) =
        type == LOW_FLOAT ? use_for_float : use;
    gcc_jit_rvalue *a = roles.a == ROLE_VARIABLE ? operand(translator, statement->a) : NULL;
    gcc_jit_rvalue *b = roles.b == ROLE_VARIABLE ? operand(translator, statement->b) : NULL;
    gcc_jit_rvalue *value = expression_compute(translator->context, statement, type, a, b);
    Variable *target = &translator->variables[statement->target];
    if (target->use_count == 1 && target->assignment_count == 1 &&
        translator->held_count < HELD_LIMIT) {
        target->held = value;
        translator->held[translator->held_count++] = statement->target;
    } else {
        assign(translator, local_of(translator, statement->target), value);
    }
}

static void translate_store(Translator *translator, const LowStatement *statement) {
    gcc_jit_lvalue *place =
        expression_memory(translator->context, statement, type_of(translator, statement->b),
                          use(translator, statement->a));
    gcc_jit_type *type = gcc_jit_rvalue_get_type(gcc_jit_lvalue_as_rvalue(place));
    gcc_jit_rvalue *value = use(translator, statement->b);
    if (gcc_jit_rvalue_get_type(value) != type)
        value = gcc_jit_context_new_cast(translator->context, NULL, value, type);
    assign(translator, place, value);
}

/* Returns their number. */
static int take_arguments(Translator *translator, gcc_jit_rvalue **arguments) {
    int count = translator->argument_count;
    translator->argument_count = 0;
    for (int i = 0; i < count; i++)
        arguments[i] = use(translator, translator->arguments[i]);
    return count;
}

static gcc_jit_rvalue *call(Translator *translator, LowVariableId callee, LowType result) {
    gcc_jit_context *context = translator->context;
    gcc_jit_rvalue *arguments[LOW_ARGUMENT_LIMIT];
    int count = take_arguments(translator, arguments);
    if (callee == LOW_NO_VARIABLE)
        return gcc_jit_context_new_call(context, translator->at, translator->function, count,
                                        arguments);
    gcc_jit_type *types[LOW_ARGUMENT_LIMIT];
    for (int i = 0; i < count; i++)
        types[i] = expression_type(context, type_of(translator, translator->arguments[i]));
    gcc_jit_type *signature = gcc_jit_context_new_function_ptr_type(
        context, NULL, expression_type(context, result), count, types, false);
    gcc_jit_rvalue *pointer =
        gcc_jit_context_new_bitcast(context, NULL, use(translator, callee), signature);
    return gcc_jit_context_new_call_through_ptr(context, translator->at, pointer, count, arguments);
}

static bool is_rare_call(const Translator *translator, LowVariableId callee, LowType result) {
    if (!translator->in_rare_block || callee == LOW_NO_VARIABLE || result != LOW_WORD)
        return false;
    for (int i = 0; i < translator->argument_count; i++)
        if (type_of(translator, translator->arguments[i]) != LOW_WORD)
            return false;
    return true;
}

static void translate_call(Translator *translator, const LowStatement *statement) {
    bool has_target = statement->target != LOW_NO_VARIABLE;
    gcc_jit_lvalue *target = has_target ? local_of(translator, statement->target) : NULL;
    LowType result = has_target ? type_of(translator, statement->target) : LOW_WORD;
    if (is_rare_call(translator, statement->a, result)) {
        gcc_jit_rvalue *arguments[LOW_ARGUMENT_LIMIT];
        int count = take_arguments(translator, arguments);
        gcc_jit_rvalue *callee = use(translator, statement->a);
        release_held(translator);
        rare_call(translator->block, translator->at, target, callee, count, arguments);
        translator->has_rare_calls = true;
    } else if (target) {
        assign(translator, target, call(translator, statement->a, result));
    } else {
        gcc_jit_rvalue *dropped = call(translator, statement->a, result);
        release_held(translator);
        gcc_jit_block_add_eval(translator->block, translator->at, dropped);
    }
}

static void translate_branch(Translator *translator, const LowStatement *statement) {
    gcc_jit_rvalue *condition = expression_expect(
        translator->context, use(translator, statement->a), statement->probability);
    release_held(translator);
    gcc_jit_block_end_with_conditional(translator->block, translator->at, condition,
                                       block_at(translator, statement->b),
                                       block_at(translator, statement->target));
}

static void end_with_return(Translator *translator, gcc_jit_rvalue *result) {
    release_held(translator);
    gcc_jit_block_end_with_return(translator->block, translator->at, result);
}

static void translate_tail_call(Translator *translator, const LowStatement *statement) {
    gcc_jit_rvalue *result = call(translator, statement->a, LOW_WORD);
    gcc_jit_rvalue_set_bool_require_tail_call(result, true);
    end_with_return(translator, result);
}

static void translate_statement(Translator *translator, const LowStatement *statement) {
    switch (statement->operation) {
    case LOW_STORE: translate_store(translator, statement); break;
    case LOW_ARGUMENT: translator->arguments[translator->argument_count++] = statement->a; break;
    case LOW_CALL: translate_call(translator, statement); break;
    case LOW_LABEL:
        translator->block = block_at(translator, statement->a);
        translator->in_rare_block = translator->is_rare[statement->a];
        break;
    case LOW_JUMP:
        release_held(translator);
        gcc_jit_block_end_with_jump(translator->block, translator->at,
                                    block_at(translator, statement->a));
        break;
    case LOW_BRANCH: translate_branch(translator, statement); break;
    case LOW_RETURN: end_with_return(translator, use(translator, statement->a)); break;
    case LOW_TAIL_CALL: translate_tail_call(translator, statement); break;
    default: translate_value(translator, statement); break;
    }
}

static void count_uses(Translator *translator) {
    for (uint32_t i = 0; i < translator->source->statements.count; i++) {
        const LowStatement *statement = &translator->source->statements.items[i];
        Roles roles = verify_roles(statement->operation);
        if (role_names_variable(roles.target, statement->target))
            translator->variables[statement->target].assignment_count++;
        if (role_names_variable(roles.a, statement->a))
            translator->variables[statement->a].use_count++;
        if (role_names_variable(roles.b, statement->b))
            translator->variables[statement->b].use_count++;
    }
}

static void declare_function(Translator *translator) {
    static const char *const NAMES[LOW_PARAMETER_COUNT] = {"v0", "v1", "v2", "v3"};
    gcc_jit_type *word = expression_type(translator->context, LOW_WORD);
    gcc_jit_param *parameters[LOW_PARAMETER_COUNT];
    for (int i = 0; i < LOW_PARAMETER_COUNT; i++) {
        parameters[i] = gcc_jit_context_new_param(translator->context, NULL, word, NAMES[i]);
        translator->variables[i].local = gcc_jit_param_as_lvalue(parameters[i]);
        translator->variables[i].assignment_count = 1;
    }
    translator->function = gcc_jit_context_new_function(
        translator->context, translator->at, GCC_JIT_FUNCTION_EXPORTED, word,
        translator->source->name, LOW_PARAMETER_COUNT, parameters, false);
}

/* Returns whether it made rare calls. */
static bool translate_function(gcc_jit_context *context, const LowFunction *source,
                               bool has_positions) {
    Translator translator = {
        .context = context,
        .source = source,
        .variables = memory_zeroed(source->variables.count, sizeof(Variable)),
        .blocks = memory_zeroed(source->block_count, sizeof(gcc_jit_block *)),
        .is_rare = rare_blocks(source),
        .at = has_positions ? positions_location(context, 0) : NULL,
    };
    declare_function(&translator);
    count_uses(&translator);
    for (uint32_t i = 0, position = 0; i < source->statements.count; i++) {
        const LowStatement *statement = &source->statements.items[i];
        if (has_positions && statement->position != position) {
            /* GCC gives all of a nested expression the location of its statement. */
            release_held(&translator);
            position = statement->position;
            translator.at = positions_location(context, position);
        }
        translate_statement(&translator, statement);
    }
    free(translator.variables);
    free(translator.blocks);
    free(translator.is_rare);
    return translator.has_rare_calls;
}

void translate_functions(gcc_jit_context *context, const LowFunction *functions, size_t count,
                         bool has_positions) {
    bool has_rare_calls = false;
    for (size_t i = 0; i < count; i++)
        has_rare_calls |= translate_function(context, &functions[i], has_positions);
    if (has_rare_calls)
        rare_add_stub(context);
}
