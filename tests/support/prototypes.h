/* Bytecode for tests that look at profiles. */
#ifndef TVM_TESTS_SUPPORT_PROTOTYPES_H
#define TVM_TESTS_SUPPORT_PROTOTYPES_H

#include "vm/bytecode/prototype.h"

/* The first function that `source` defines. It is released when the test ends. */
Prototype *first_function_of(const char *source);

/* The same for `function(a, b, c, t) BODY end`. */
Prototype *function_with_body(const char *body);

/* `head`, `count` times `piece`, and `tail`, as such a body. */
Prototype *function_with_repeats(const char *head, const char *piece, int count, const char *tail);

/* The instruction with that opcode that has `earlier` others before it. */
uint32_t find_instruction(const Prototype *prototype, Opcode opcode, int earlier);

/* The same among branches of any opcode. */
uint32_t find_branch(const Prototype *prototype, int earlier);

#endif
