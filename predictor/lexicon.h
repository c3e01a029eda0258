/* The words of identifiers, and what they tend to mean. A corpus shows most words too seldom to
 * learn each, but enough of a group to learn the group. */
#ifndef TVM_PREDICTOR_LEXICON_H
#define TVM_PREDICTOR_LEXICON_H

#include "vm/base.h"

typedef enum Meaning {
    MEANING_TROUBLE,
    MEANING_SUCCESS,
    MEANING_TRACING,
    MEANING_EXCEPTION,
    MEANING_SETTINGS,
    MEANING_CACHE,
    MEANING_MARKS,
    MEANING_LIMIT,
    MEANING_FLOOR,
    MEANING_POSITION,
    MEANING_EXTREME,
    MEANING_DEPTH,
    MEANING_LINK,
    MEANING_CALLBACK,
    MEANING_METATABLE,
    MEANING_KEY,
    MEANING_VALUE,
    MEANING_CHARACTER,
    MEANING_TAG,
    MEANING_SEARCH,
    MEANING_EQUALITY,
    MEANING_ADDITION,
    MEANING_CREATION,
    MEANING_REMOVAL,
    MEANING_CONVERSION,
    MEANING_NONE,
} Meaning;

/* Bit m stands for Meaning m. */
#define MEANINGS(meaning) (UINT32_C(1) << (meaning))

/* Longer words are cut short. An identifier's later words add little. */
enum { WORD_SIZE = 16, WORD_LIMIT = 4 };

typedef struct Words {
    unsigned count;
    char texts[WORD_LIMIT][WORD_SIZE];
    uint32_t meanings;
} Words;

/* In lower case: "is" and "empty" for isEmpty or IS_EMPTY. None if `name` is NULL. */
Words lexicon_read(const char *name);

const char *lexicon_meaning_name(Meaning meaning);

#endif
