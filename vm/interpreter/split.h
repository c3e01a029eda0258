/* Splitting: counters of a routine's own for each of its callers.
 *
 * A helper that many callers share has seen all their types, though each caller may bring only one.
 * A clone of the routine would change its closures' identity, so only the counters are cloned.
 * While a window is open the routine runs in its slowest variant, which counts each observation for
 * the caller as well. The shared counters get just what they would have got without it. */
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

/* Whether the callers' own counts are kept for that instruction. What an equality or concatenation
 * meets makes too little difference to its code. */
static inline bool split_covers(Opcode opcode) {
    SiteKind site = opcode_info[opcode].site;
    return site == SITE_RECEIVER || site == SITE_CALL ||
           (site == SITE_TYPES && opcode != OP_EQUAL && opcode != OP_NOT_EQUAL &&
            opcode != OP_CONCAT);
}

/* The routine must be in tier 1. */
void split_open_window(Vm *vm, Routine *routine, uint32_t observations);

/* For a frame whose routine's window is open. */
void split_observe(Vm *vm, const Value *base, const Step *step, Observation key);

/* By site, for the calls that instruction `pc` of `caller` has made; or NULL. */
const Feedback *split_counts(const Routine *routine, const Prototype *caller, uint32_t pc);

void split_free(Splits *splits);

#endif
