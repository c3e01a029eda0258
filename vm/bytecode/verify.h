/* The verifier: checks that a prototype keeps every rule that the interpreter and the compiler rely
 * on without testing it. The generator's code keeps them by construction; a binary chunk has to
 * prove it. */
#ifndef TVM_VM_BYTECODE_VERIFY_H
#define TVM_VM_BYTECODE_VERIFY_H

#include "vm/bytecode/prototype.h"

typedef struct Violation {
    const char *rule; /* what is wrong, or NULL if nothing is */
    const Prototype *prototype;
    uint32_t pc;
} Violation;

/* The first violation in a function or those inside it. Each array must have the size that its
 * count gives, but may hold anything. */
Violation prototype_verify(const Prototype *prototype);

/* Its second half, for one function that has passed the first: see verify_slots.c. */
Violation prototype_verify_slots(const Prototype *prototype);

#endif
