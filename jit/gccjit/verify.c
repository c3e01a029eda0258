/* Checks low-level code: see verify.h. */
#include "jit/gccjit/verify.h"

Roles verify_roles(LowOperation operation) {
    switch (operation) {
    case LOW_MOVE:
    case LOW_NEGATE:
    case LOW_SQRT:
    case LOW_FLOOR:
    case LOW_CEIL:
    case LOW_ABS:
    case LOW_NOT:
    case LOW_CONVERT:
    case LOW_BITCAST:
    case LOW_LOAD:
    case LOW_LOAD_VOLATILE: return (Roles){.target = ROLE_VARIABLE, .a = ROLE_VARIABLE};
    case LOW_STORE: return (Roles){.a = ROLE_VARIABLE, .b = ROLE_VARIABLE};
    case LOW_STACK_ADDRESS: return (Roles){.target = ROLE_VARIABLE};
    case LOW_ARGUMENT:
    case LOW_RETURN: return (Roles){.a = ROLE_VARIABLE};
    case LOW_CALL: return (Roles){.target = ROLE_OPTIONAL_VARIABLE, .a = ROLE_OPTIONAL_VARIABLE};
    case LOW_TAIL_CALL: return (Roles){.a = ROLE_OPTIONAL_VARIABLE};
    case LOW_LABEL:
    case LOW_JUMP: return (Roles){.a = ROLE_BLOCK};
    case LOW_BRANCH: return (Roles){.target = ROLE_BLOCK, .a = ROLE_VARIABLE, .b = ROLE_BLOCK};
    default: return (Roles){ROLE_VARIABLE, ROLE_VARIABLE, ROLE_VARIABLE};
    }
}

static bool exists(const LowFunction *function, Role role, uint32_t field) {
    if (role_names_variable(role, field))
        return field < function->variables.count;
    return role != ROLE_BLOCK || field < function->block_count;
}

static const char *verify_types(const LowFunction *function, const LowStatement *statement) {
    const LowVariable *variables = function->variables.items;
    switch (statement->operation) {
    case LOW_REMAINDER:
    case LOW_AND:
    case LOW_OR:
    case LOW_XOR:
    case LOW_SHIFT_LEFT:
    case LOW_SHIFT_RIGHT:
    case LOW_SHIFT_SIGNED:
        return variables[statement->a].type == LOW_FLOAT ? "the operation takes no floats" : NULL;
    case LOW_LOAD:
    case LOW_LOAD_VOLATILE:
    case LOW_STORE: {
        LowVariableId value = statement->operation == LOW_STORE ? statement->b : statement->target;
        unsigned width = statement->width;
        bool is_narrow = width == 1 || width == 2 || width == 4;
        if (width != sizeof(uint64_t) && (!is_narrow || variables[value].type == LOW_FLOAT))
            return "the width does not suit the value";
        return variables[statement->a].type == LOW_WORD ? NULL : "the address is not a word";
    }
    default: return NULL;
    }
}

static const char *verify_statement(const LowFunction *function, const LowStatement *statement) {
    if (statement->operation > LOW_TAIL_CALL)
        return "unknown operation";
    Roles roles = verify_roles(statement->operation);
    if (!exists(function, roles.target, statement->target) ||
        !exists(function, roles.a, statement->a) || !exists(function, roles.b, statement->b))
        return "no such variable or block";
    if (role_names_variable(roles.target, statement->target) &&
        function->variables.items[statement->target].is_constant)
        return "the target is a constant";
    return verify_types(function, statement);
}

static const char *verify_variables(const LowFunction *function) {
    if (function->variables.count < LOW_PARAMETER_COUNT)
        return "the parameters are missing";
    for (uint32_t i = 0; i < function->variables.count; i++) {
        const LowVariable *variable = &function->variables.items[i];
        if (variable->type > LOW_BOOL)
            return "a variable has an unknown type";
        if (i < LOW_PARAMETER_COUNT && (variable->type != LOW_WORD || variable->is_constant))
            return "a parameter is not a word";
    }
    return NULL;
}

const char *verify_function(const LowFunction *function, uint32_t *position) {
    const char *fault = verify_variables(function);
    if (fault)
        return fault;
    bool in_block = false;
    unsigned argument_count = 0;
    for (*position = 0; *position < function->statements.count; ++*position) {
        const LowStatement *statement = &function->statements.items[*position];
        LowOperation operation = statement->operation;
        fault = verify_statement(function, statement);
        if (fault)
            return fault;
        if (in_block == (operation == LOW_LABEL))
            return in_block ? "the block before has no end" : "outside any block";
        in_block = operation <= LOW_LABEL;
        argument_count += operation == LOW_ARGUMENT;
        if (argument_count > LOW_ARGUMENT_LIMIT)
            return "too many arguments";
        if (operation == LOW_CALL || operation == LOW_TAIL_CALL)
            argument_count = 0;
        if (!in_block && argument_count)
            return "arguments without a call";
    }
    return in_block || *position == 0 ? "the last block has no end" : NULL;
}
