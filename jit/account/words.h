/* The compiler's things in the user's words. Nothing here allocates in a state's heap. */
#ifndef TVM_JIT_ACCOUNT_WORDS_H
#define TVM_JIT_ACCOUNT_WORDS_H

#include "jit/manifest.h"
#include "profiler/profile.h"

/* A phrase. What does not fit is cut off. */
typedef struct Words {
    char text[320];
} Words;

void words_add(Words *words, const char *format, ...) PRINTF_LIKE(2);

/* "name (file:line)", and the same with the column. */
Words words_for_line(const Prototype *prototype, uint32_t line);
Words words_for_site(const Prototype *prototype, uint32_t pc);

/* A function, or its loop at `header`. */
Words words_for_unit(const Prototype *prototype, uint32_t header);

/* "field 'x'" or "ADD". */
Words words_for_operation(const Prototype *prototype, uint32_t pc);

/* Its type; of a table its fields, and of a function its name. */
Words words_for_value(const Vm *vm, Value value);

/* What the profile of instruction `pc` says that it meets. */
Words words_for_profile(const Vm *vm, const Profile *profile, uint32_t pc);

/* What entry `index` assumes, given its answers in `links`. */
Words words_for_assumption(const Vm *vm, const Manifest *manifest, const uint64_t *links,
                           LinkIndex index);

const char *words_for_helper(Helper helper);

#endif
