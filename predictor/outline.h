/* What a whole chunk does with each name: what it stores there, how it calls it, and what the
 * functions of that name return. This tells a flag that nothing sets from a field that every
 * constructor fills.
 *
 * Things of one name count as one, as they would to a hasty reader. The outline is made in one pass
 * over the chunk, when the first of its functions is predicted, and any thread may ask for it. */
#ifndef TVM_PREDICTOR_OUTLINE_H
#define TVM_PREDICTOR_OUTLINE_H

#include "vm/bytecode/prototype.h"

/* What a value is, as far as the instruction that made it shows. */
typedef enum Form {
    FORM_NIL,
    FORM_FALSE,
    FORM_TRUE,
    FORM_NUMBER,
    FORM_STRING,
    FORM_TABLE,
    FORM_FUNCTION,
    FORM_COMPARISON,
    FORM_ARITHMETIC,
    FORM_LENGTH,
    FORM_CALL,
    FORM_FIELD,
    FORM_ELEMENT,
    FORM_VARIABLE,
    FORM_COUNT,
} Form;

/* Bit f stands for Form f. */
typedef uint16_t FormSet;

#define FORMS(form) ((FormSet)(1U << (form)))

extern const char *const form_names[FORM_COUNT];

Form form_made_by(const Prototype *prototype, Instruction instruction);

typedef enum NameKind {
    NAME_FIELD,    /* also a method or a global */
    NAME_CAPTURED, /* a local that is an upvalue somewhere */
    NAME_FUNCTION, /* the last part of a function's name, wherever it is kept */
} NameKind;

enum { OUTLINED_ARGUMENTS = 6 };

typedef struct NameFacts {
    uint64_t key;
    /* Of a field or a captured local. */
    uint32_t stores, loads, tests;
    FormSet stored, stored_in_elements;
    /* Of a function. */
    uint32_t calls, length, returns, false_returns;
    FormSet returned, passed[OUTLINED_ARGUMENTS];
    bool always_raises;
} NameFacts;

/* All zero if the prototype's chunk does not use the name, or if that is NULL. */
const NameFacts *outline_find(const Prototype *prototype, NameKind kind, const char *name);

/* The global, upvalue, field or method that the instruction loads or stores; or NULL. */
const char *outline_name_in(const Prototype *prototype, Instruction instruction);

#endif
