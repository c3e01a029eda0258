/* Checks low-level code for what the translator relies on, and for what would crash libgccjit.
 * Other faults, such as operands of different types, libgccjit reports by itself. */
#ifndef TVM_JIT_GCCJIT_VERIFY_H
#define TVM_JIT_GCCJIT_VERIFY_H

#include "jit/low.h"

/* What a field of a statement holds. */
typedef enum Role { ROLE_NOTHING, ROLE_VARIABLE, ROLE_OPTIONAL_VARIABLE, ROLE_BLOCK } Role;

typedef struct Roles {
    Role target, a, b;
} Roles;

Roles verify_roles(LowOperation operation);

static inline bool role_names_variable(Role role, uint32_t field) {
    return role == ROLE_VARIABLE || (role == ROLE_OPTIONAL_VARIABLE && field != LOW_NO_VARIABLE);
}

/* NULL, or what is wrong with the statement at `*position`. */
const char *verify_function(const LowFunction *function, uint32_t *position);

#endif
