/* What the files that make features share. */
#ifndef TVM_PREDICTOR_DESCRIBE_H
#define TVM_PREDICTOR_DESCRIBE_H

#include "predictor/features.h"

typedef struct Description {
    Features *features;
    const Survey *survey;
    const Branch *branches, *branch;
    uint32_t block; /* that the branch ends */
    uint32_t loop;  /* the header of the innermost loop around it, or NO_BLOCK */
    const char *scope;
} Description;

/* scope.fact */
void describe_number(const Description *description, const char *fact, double value);

/* scope.fact=word; nothing if `word` is NULL. */
void describe_word(const Description *description, const char *fact, const char *word);

/* One such for each form in the set. */
void describe_forms(const Description *description, const char *fact, FormSet forms);

/* One for each word of an identifier, and one with a tilde for each of their meanings. */
void describe_name(const Description *description, const char *fact, const char *name);

/* Where a value comes from, and what else happens to the place that holds it. */
void describe_operand(Description description, const char *scope, const Term *term);

/* What the code on one side of the branch does. */
void describe_side(Description description, const char *scope, int side);

/* The question of a neighbouring branch, which may be NULL. */
void describe_neighbour(const Description *description, const Branch *neighbour);

#endif
