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
    {NULL, "setmetatable", "tt", SORT_TABLE, ROLE_NONE, false},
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

/* The name of the global, upvalue, field or method that `load` reads; else "". */
static const char *name_of(const Terms *terms, const Operation *load) {
    if (!load)
        return "";
    Instruction instruction = load->instruction;
    if (instruction.opcode == OP_GET_UPVALUE)
        return terms->prototype->upvalues[instruction.a].name;
    if (opcode_info[instruction.opcode].b == OPERAND_KEY)
        return terms->prototype->constants[instruction.b].bytes;
    return "";
}

static bool is_reached_by(const Terms *terms, const KnownFunction *function,
                          const Operation *load) {
    switch (load->instruction.opcode) {
    case OP_GET_GLOBAL: return !function->library;
    case OP_GET_METHOD: return function->is_method;
    case OP_GET_FIELD:
        return function->library &&
               strcmp(function->library, name_of(terms, term_origin(load->operands[0]))) == 0;
    default: return true;
    }
}

const KnownFunction *known_callee(const Terms *terms, const Operation *operation) {
    if (!operation ||
        (operation->instruction.opcode != OP_CALL && operation->instruction.opcode != OP_TAIL_CALL))
        return NULL;
    const Operation *load = term_origin(operation->operands[0]);
    const char *name = name_of(terms, load);
    for (size_t i = 0; load && i < COUNT_OF(functions); i++)
        if (name[0] == functions[i].name[0] && strcmp(name, functions[i].name) == 0 &&
            is_reached_by(terms, &functions[i], load))
            return &functions[i];
    return NULL;
}

Role known_role(const Terms *terms, const Operation *operation) {
    const KnownFunction *callee = known_callee(terms, operation);
    return callee ? callee->role : ROLE_NONE;
}
