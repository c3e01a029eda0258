/* The table of library functions, and how a callee is matched against it. */
#include "predictor/known.h"

#include <string.h>

static const KnownFunction functions[] = {
    {NULL, "assert", "", SORT_ANY, ROLE_ASSERTS, false},
    {NULL, "error", "", SORT_ANY, ROLE_RAISES, false},
    {NULL, "ipairs", "t", SORT_ANY, ROLE_COUNTS_UP, false},
    {NULL, "next", "t", SORT_ANY, ROLE_NONE, false},
    {NULL, "pairs", "t", SORT_ANY, ROLE_NONE, false},
    {NULL, "rawlen", "t", SORT_INTEGER, ROLE_NONE, false},
    {NULL, "setmetatable", "tt", SORT_TABLE, ROLE_RETURNS_TABLE, false},
    {NULL, "tostring", "", SORT_STRING, ROLE_NONE, false},
    {NULL, "type", "", SORT_STRING, ROLE_NAMES_TYPE, false},
    {"math", "abs", "n", SORT_NUMBER, ROLE_NONE, false},
    {"math", "acos", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "asin", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "atan", "ff", SORT_FLOAT, ROLE_NONE, false},
    {"math", "ceil", "f", SORT_INTEGER, ROLE_NONE, false},
    {"math", "cos", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "exp", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "floor", "f", SORT_INTEGER, ROLE_NONE, false},
    {"math", "fmod", "nn", SORT_NUMBER, ROLE_NONE, false},
    {"math", "log", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "max", "nn", SORT_NUMBER, ROLE_NONE, false},
    {"math", "min", "nn", SORT_NUMBER, ROLE_NONE, false},
    {"math", "random", "ii", SORT_NUMBER, ROLE_NONE, false},
    {"math", "sin", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "sqrt", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "tan", "f", SORT_FLOAT, ROLE_NONE, false},
    {"math", "tointeger", "n", SORT_INTEGER, ROLE_NONE, false},
    {"math", "type", "", SORT_STRING, ROLE_NAMES_TYPE, false},
    {"os", "clock", "", SORT_FLOAT, ROLE_NONE, false},
    {"os", "exit", "", SORT_ANY, ROLE_RAISES, false},
    {"os", "time", "", SORT_INTEGER, ROLE_NONE, false},
    {"string", "byte", "sii", SORT_INTEGER, ROLE_NONE, true},
    {"string", "char", "i", SORT_STRING, ROLE_NONE, false},
    {"string", "find", "ssi", SORT_INTEGER, ROLE_NONE, false},
    {"string", "format", "s", SORT_STRING, ROLE_NONE, true},
    {"string", "gmatch", "ss", SORT_ANY, ROLE_NONE, true},
    {"string", "gsub", "ss", SORT_STRING, ROLE_NONE, true},
    {"string", "len", "s", SORT_INTEGER, ROLE_NONE, false},
    {"string", "lower", "s", SORT_STRING, ROLE_NONE, true},
    {"string", "match", "ssi", SORT_STRING, ROLE_NONE, true},
    {"string", "rep", "si", SORT_STRING, ROLE_NONE, true},
    {"string", "sub", "sii", SORT_STRING, ROLE_NONE, true},
    {"string", "upper", "s", SORT_STRING, ROLE_NONE, true},
    {"table", "concat", "tsii", SORT_STRING, ROLE_NONE, false},
    {"table", "insert", "t", SORT_ANY, ROLE_NONE, false},
    {"table", "remove", "ti", SORT_ANY, ROLE_NONE, false},
    {"table", "sort", "t", SORT_ANY, ROLE_NONE, false},
    {"table", "unpack", "tii", SORT_ANY, ROLE_NONE, false},
};

static bool is_reached_by(const Terms *terms, const KnownFunction *function,
                          const Operation *load) {
    switch (load->instruction.opcode) {
    case OP_GET_GLOBAL: return !function->library;
    case OP_GET_METHOD: return function->is_method;
    case OP_GET_FIELD:
        return function->library &&
               strcmp(function->library, operation_name(terms, term_origin(load->operands[0]))) ==
                   0;
    default: return true;
    }
}

/* A variable may put the start of the library's name first: `strfind`, `tinsert`, `math_floor`. */
static bool goes_by(const KnownFunction *function, const Operation *load, const char *name) {
    size_t length = strlen(name);
    size_t own_length = strlen(function->name);
    if (length < own_length || memcmp(name + length - own_length, function->name, own_length) != 0)
        return false;
    size_t prefix = length - own_length;
    return prefix == 0 ||
           (load->instruction.opcode == OP_GET_UPVALUE && function->library &&
            strncmp(name, function->library, prefix - (name[prefix - 1] == '_')) == 0);
}

const KnownFunction *known_callee(const Terms *terms, const Operation *operation) {
    if (!operation ||
        (operation->instruction.opcode != OP_CALL && operation->instruction.opcode != OP_TAIL_CALL))
        return NULL;
    const Operation *load = term_origin(operation->operands[0]);
    const char *name = operation_name(terms, load);
    for (size_t i = 0; name[0] && i < COUNT_OF(functions); i++)
        if (goes_by(&functions[i], load, name) && is_reached_by(terms, &functions[i], load))
            return &functions[i];
    return NULL;
}

Role known_role(const Terms *terms, const Operation *operation) {
    const KnownFunction *callee = known_callee(terms, operation);
    return callee ? callee->role : ROLE_NONE;
}
