/* The words that profile files use for what is a number inside tvm. The numbers may change with any
 * release. The words never do, and one that is retired is never given another meaning. */
#ifndef TVM_PROFILER_VOCABULARY_H
#define TVM_PROFILER_VOCABULARY_H

#include "vm/bytecode/feedback.h"

/* Word n stands for the number n, or in a set for bit n. It is NULL if that has no word. */
typedef struct Vocabulary {
    const char *const *words;
    unsigned count;
} Vocabulary;

extern const Vocabulary site_words;   /* by SiteKind */
extern const Vocabulary kind_words;   /* by Kind */
extern const Vocabulary fact_words;   /* the INDEX_ bits, shifted down by INDEX_FACT_SHIFT */
extern const Vocabulary callee_words; /* by target, below TARGET_FIRST_ROUTINE */

enum { INDEX_FACT_SHIFT = 32 };

/* NULL, or -1, if there is none. */
const char *vocabulary_word(const Vocabulary *vocabulary, uint64_t number);
int vocabulary_number(const Vocabulary *vocabulary, const char *word);

#endif
