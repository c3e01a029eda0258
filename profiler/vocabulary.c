/* The words of profile files: see vocabulary.h. */
#include "profiler/vocabulary.h"

#include "vm/object/function.h"

static const char *const sites[] = {
    [SITE_BRANCH] = "branch", [SITE_TYPES] = "types", [SITE_RECEIVER] = "receiver",
    [SITE_INDEX] = "index",   [SITE_CALL] = "call",
};

static const char *const kinds[] = {
    [KIND_NIL] = "nil",           [KIND_FALSE] = "false",
    [KIND_TRUE] = "true",         [KIND_SMALL_INTEGER] = "integer",
    [KIND_FLOAT] = "float",       [KIND_BIG_INTEGER] = "big integer",
    [KIND_STRING] = "string",     [KIND_TABLE] = "table",
    [KIND_CLOSURE] = "function",  [KIND_NATIVE] = "native",
    [KIND_USERDATA] = "userdata", [KIND_COROUTINE] = "thread",
};

#define FACT(bit) [__builtin_ctzll(bit) - INDEX_FACT_SHIFT]
static const char *const facts[] = {
    FACT(INDEX_IN_ARRAY) = "item",
    FACT(INDEX_HOLE) = "hole",
    FACT(INDEX_OUTSIDE_ARRAY) = "hash",
    FACT(INDEX_METAMETHOD) = "metamethod",
    FACT(INDEX_HAS_METATABLE) = "metatable",
    FACT(INDEX_FIELD) = "field",
    FACT(INDEX_ENTRY) = "entry",
};

#define X(name, text) [TARGET_NATIVE + BUILTIN_##name] = (text),
static const char *const callees[] = {
    [TARGET_OTHER] = "__call", [TARGET_NATIVE + BUILTIN_NONE] = "native", BUILTINS(X)};
#undef X

const Vocabulary site_words = {sites, COUNT_OF(sites)};
const Vocabulary kind_words = {kinds, COUNT_OF(kinds)};
const Vocabulary fact_words = {facts, COUNT_OF(facts)};
const Vocabulary callee_words = {callees, COUNT_OF(callees)};

const char *vocabulary_word(const Vocabulary *vocabulary, uint64_t number) {
    return number < vocabulary->count ? vocabulary->words[number] : NULL;
}

int vocabulary_number(const Vocabulary *vocabulary, const char *word) {
    for (unsigned i = 0; word && i < vocabulary->count; i++)
        if (vocabulary->words[i] && strcmp(vocabulary->words[i], word) == 0)
            return (int)i;
    return -1;
}
