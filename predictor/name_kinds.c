#include "predictor/name_kinds.h"

#include "predictor/known.h"
#include "vm/object/names.h"

#include <stdlib.h>

/* What about a name is meant. Parameters follow, by position. */
enum { AS_FIELD, AS_VARIABLE, AS_ITEMS, AS_RESULT, AS_PARAMETER };

/* What has no name goes here, and is never recalled. */
enum { NAMELESS = 0 };

static size_t hash_of(const char *name, unsigned meaning) {
    return name && name[0] ? name_with_bytes(meaning, name, strlen(name)) % NAME_KINDS_SIZE
                           : NAMELESS;
}

static size_t hash_of_source(const Terms *terms, const Term *term, unsigned meaning) {
    const Operation *origin = term_origin(term);
    if (term_comes_from(term, OP_CLOSURE))
        return hash_of(function_own_name(terms->prototype->children[origin->instruction.b]),
                       meaning);
    return hash_of(operation_name(terms, origin), meaning);
}

/* What a load reads, or a store writes. */
static size_t hash_of_place(const Terms *terms, const Operation *operation) {
    switch (operation->instruction.opcode) {
    case OP_GET_CELL ... OP_SET_GLOBAL:
        return hash_of(operation_name(terms, operation), AS_VARIABLE);
    case OP_GET_FIELD:
    case OP_SET_FIELD: return hash_of(operation_name(terms, operation), AS_FIELD);
    case OP_GET_INDEX:
    case OP_SET_INDEX: return hash_of_source(terms, operation->operands[0], AS_ITEMS);
    default: return NAMELESS;
    }
}

static void recall(const NameKinds *names, size_t hash, Guess *guess) {
    KindSet kinds = hash == NAMELESS ? 0 : names->by_hash[hash];
    guess->kinds |= kinds;
    if (kinds & FLOATS) {
        guess->kinds |= INTEGERS; /* from some place that the predictor cannot follow */
        guess->uses |= USE_WITH_FLOATS;
    }
}

Guess *name_kinds_recall(const NameKinds *names, const Terms *terms) {
    const Prototype *prototype = terms->prototype;
    Guess *guesses = memory_zeroed(terms->all.count, sizeof *guesses);
    if (!names)
        return guesses;
    for (unsigned i = 0; i < prototype->parameter_count; i++)
        recall(names, hash_of(function_own_name(prototype), AS_PARAMETER + i), &guesses[i]);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        const Operation *operation = &terms->operations[pc];
        const Term *result = operation->result;
        if (result && operation->instruction.opcode == OP_CALL && !known_callee(terms, operation))
            recall(names, hash_of_source(terms, operation->operands[0], AS_RESULT),
                   &guesses[result->index]);
        else if (result && result->place)
            recall(names, hash_of_place(terms, operation), &guesses[result->place->index]);
    }
    return guesses;
}

/* Where operand `index` of an operation goes. */
static size_t hash_of_destination(const Terms *terms, uint32_t pc, unsigned index) {
    const Prototype *prototype = terms->prototype;
    const Operation *operation = &terms->operations[pc];
    Instruction instruction = operation->instruction;
    switch (instruction.opcode) {
    case OP_MAKE_CELL:
        return hash_of(prototype_local_name(prototype, pc + 1, instruction.a), AS_VARIABLE);
    case OP_NEW_TABLE: {
        uint32_t key = prototype->templates[instruction.b].keys[index];
        return key == TEMPLATE_POSITIONAL ? NAMELESS
                                          : hash_of(prototype->constants[key].bytes, AS_FIELD);
    }
    case OP_CALL:
    case OP_TAIL_CALL:
        return index < FIRST_ARGUMENT ? NAMELESS
                                      : hash_of_source(terms, operation->operands[0],
                                                       AS_PARAMETER + index - FIRST_ARGUMENT);
    case OP_RETURN: return index == 0 ? hash_of(function_own_name(prototype), AS_RESULT) : NAMELESS;
    default:
        return !operation->result && index + 1 == operation->operand_count
                   ? hash_of_place(terms, operation)
                   : NAMELESS;
    }
}

void name_kinds_learn(NameKinds *names, const Terms *terms) {
    Guess *guesses = name_kinds_recall(names, terms);
    inference_follow_values(terms, guesses);
    for (uint32_t pc = 0; pc < terms->prototype->length; pc++) {
        const Operation *operation = &terms->operations[pc];
        for (unsigned i = 0; i < operation->operand_count; i++) {
            KindSet kinds = guesses[operation->operands[i]->index].kinds;
            if (kinds)
                names->by_hash[hash_of_destination(terms, pc, i)] |= kinds;
        }
    }
    free(guesses);
}
