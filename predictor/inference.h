/* Guesses the kinds of a function's values. Kinds flow forward from where values are made. Uses
 * flow backward, and decide what parameters, fields and results of calls are taken to be. */
#ifndef TVM_PREDICTOR_INFERENCE_H
#define TVM_PREDICTOR_INFERENCE_H

#include "predictor/terms.h"
#include "vm/bytecode/feedback.h"

/* Integers are taken to be small. */
#define INTEGERS KINDS(KIND_SMALL_INTEGER)
#define FLOATS KINDS(KIND_FLOAT)
#define NUMBERS (INTEGERS | FLOATS)
#define STRINGS KINDS(KIND_STRING)
#define TABLES KINDS(KIND_TABLE)

typedef enum Use {
    USE_NUMBER = 1 << 0,
    USE_INTEGER = 1 << 1, /* in a bitwise operation, as a loop's bound, or to compute a key */
    USE_WITH_FLOATS = 1 << 2,
    USE_ORDERED = 1 << 3,
    USE_KEY = 1 << 4,
    USE_STRING = 1 << 5,
    USE_TABLE = 1 << 6,
} Use;

/* How a value came about, where that tells a store that fills a table from one that replaces. */
typedef enum History { HISTORY_NEW_TABLE = 1, HISTORY_INCREMENTED = 2 } History;

typedef struct Guess {
    KindSet kinds; /* empty if nothing tells; never nil or a boolean, on which operators fail */
    uint8_t history;
    uint8_t uses;
} Guess;

/* Both add to `guesses`, which are by Term.index. The first goes only by how values are made. */
void inference_follow_values(const Terms *terms, Guess *guesses);
void inference_complete(const Terms *terms, Guess *guesses);

#endif
