/* What the predictor knows of the standard library. It goes by names, as a reader would:
 * `math.floor`, a local copy of that, or an upvalue called `floor`. A script that means something
 * else by such a name only gets a worse guess. */
#ifndef TVM_PREDICTOR_KNOWN_H
#define TVM_PREDICTOR_KNOWN_H

#include "predictor/terms.h"

typedef enum Role {
    ROLE_NONE,
    ROLE_RAISES,
    ROLE_ASSERTS,
    ROLE_NAMES_TYPE,
    ROLE_COUNTS_UP,
    ROLE_RETURNS_TABLE
} Role;

/* The letters of a signature. */
typedef enum Sort {
    SORT_ANY = '.',
    SORT_INTEGER = 'i',
    SORT_FLOAT = 'f',  /* of an argument: any number, but likely a float */
    SORT_NUMBER = 'n', /* of a result: like the arguments */
    SORT_STRING = 's',
    SORT_TABLE = 't',
} Sort;

typedef struct KnownFunction {
    const char *library; /* NULL for a global */
    const char *name;
    const char *arguments; /* a Sort for each of the first few */
    Sort result;
    Role role;
    bool is_method; /* a method of this name is nearly always the string library's */
} KnownFunction;

/* The operands of a call are the function, the link, and then these. */
enum { FIRST_ARGUMENT = 2 };

/* What `operation` calls. NULL if that is unknown, or if it is NULL or no CALL or TAIL_CALL. */
const KnownFunction *known_callee(const Terms *terms, const Operation *operation);

Role known_role(const Terms *terms, const Operation *operation);

#endif
