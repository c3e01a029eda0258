/* A function's stack code as expressions: which instruction made each operand, and between which
 * variables values are copied.
 *
 * A term is a value that an instruction pushes, or a place that holds values. A local is the term
 * that was left in its slot. All fields of one name are one place, and so are all elements of one
 * table. This ignores the order of execution, which is good enough for a guess and takes one pass.
 */
#ifndef TVM_PREDICTOR_TERMS_H
#define TVM_PREDICTOR_TERMS_H

#include "vm/bytecode/prototype.h"

typedef struct Term Term;

/* An instruction with its terms. */
typedef struct Operation {
    Instruction instruction;
    /* What it pops, but for POP; for those of a `for` loop, the slots that control the loop; for
     * MAKE_CELL, the variable. */
    Term **operands;
    unsigned operand_count;
    Term *result; /* the first that it pushes; for AND and OR, the value of the whole expression */
} Operation;

struct Term {
    uint32_t index;
    const Operation *producer; /* NULL for a parameter, a place, or the value of `and` or `or` */
    const Operation *consumer; /* NULL if nothing pops it */
    Term *place;               /* where it was loaded from, if anywhere */
    Term *elements;            /* made on demand */
    bool is_assigned;          /* a place that an assignment in this function stores into */
    bool is_foreign;           /* may hold values that this function did not make */
};

/* A load, a store, or a value arriving at the end of `and` or `or`. */
typedef struct Move {
    uint32_t pc;
    const Term *from, *to;
} Move;

typedef struct Terms {
    const Prototype *prototype;
    Operation *operations; /* by pc */
    VECTOR(Term *) all;    /* by index */
    VECTOR(Move) moves;    /* by rising pc */
    Arena arena;
} Terms;

Terms terms_build(const Prototype *prototype);
void terms_free(Terms *terms);

/* The operation that made the value, looking through locals that are never assigned; or NULL. */
const Operation *term_origin(const Term *term);

bool term_comes_from(const Term *term, Opcode opcode);

/* The literal that the term is, or NULL. */
const Constant *term_constant(const Terms *terms, const Term *term);

bool term_is_self(const Terms *terms, const Term *term);

/* The global, captured variable, field or method that an operation reads or writes; else, and for
 * NULL, "". */
const char *operation_name(const Terms *terms, const Operation *operation);

/* "method" of "Class:method". */
const char *function_own_name(const Prototype *prototype);

#endif
