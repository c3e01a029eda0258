/* Splitting: counters of a routine's own for each of its callers.
 *
 * A helper that many callers share has seen all their types, though each caller may bring only one.
 * A clone of the routine would change its closures' identity, so only the counters are cloned.
 * While a window is open, the routine's polymorphic steps run in their slowest variant, which
 * counts each observation for the caller as well. The shared counters get just what they would have
 * got without it. */
#ifndef TVM_VM_INTERPRETER_SPLIT_H
#define TVM_VM_INTERPRETER_SPLIT_H

#include "vm/interpreter/interpreter.h"

enum { SPLIT_COPY_LIMIT = 24 };

/* A tail call leaves no frame, so the caller is the one that gets the results. */
typedef struct SplitCopy {
    uint64_t caller; /* its prototype's identity */
    uint32_t pc;
    Feedback *sites;
} SplitCopy;

typedef struct Splits {
    uint32_t window;     /* observations until it closes */
    uint32_t case_count; /* in all copies */
    uint32_t copy_count;
    SplitCopy copies[SPLIT_COPY_LIMIT];
} Splits;

static inline bool split_window_is_open(const Routine *routine) {
    return routine->details->splits && routine->details->splits->window > 0;
}

/* How many cases, besides its first, instruction `pc` of a function in tier 1 has met. Zero too if
 * it is not of a kind that is counted by caller. */
unsigned split_extra_cases(const Prototype *prototype, uint32_t pc);

static inline bool split_counts_step(const Routine *routine, const Step *step) {
    return split_window_is_open(routine) &&
           split_extra_cases(routine->prototype, routine_pc(routine, step)) > 0;
}

/* The routine must be in tier 1. */
void split_open_window(Vm *vm, Routine *routine, uint32_t observations);

/* For a step that split_counts_step accepts. */
void split_observe(Vm *vm, const Value *base, const Step *step, Observation key);

/* By site, for the calls that instruction `pc` of `caller` has made; or NULL. */
const Feedback *split_counts(const Routine *routine, const Prototype *caller, uint32_t pc);

void split_free(Splits *splits);

#endif
