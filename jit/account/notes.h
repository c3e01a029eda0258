/* What is noted for the account while one unit is made. The graph owns the notes, and then the
 * unit; neither has any without an account, and the cache does not keep them.
 *
 * Whatever is read after lowering is text, since the unit can outlive its functions. Noting never
 * changes a decision of the compiler. */
#ifndef TVM_JIT_ACCOUNT_NOTES_H
#define TVM_JIT_ACCOUNT_NOTES_H

#include "jit/account/account.h"
#include "jit/manifest.h"

/* X(name, reason, what the user can do about it or NULL) */
// clang-format off
#define VERDICTS(X)                                                                                \
    X(INLINED,     "inlined", NULL)                                                                \
    X(TURNED_OFF,  "inlining is off", NULL)                                                        \
    X(COLD,        "called too rarely", NULL)                                                      \
    X(UNPROFILED,  "it has no profile yet", NULL)                                                  \
    X(TOO_LARGE,   "too large", "Move its common case into a small function of its own")           \
    X(RECURSIVE,   "recursive", "If the calls cost more than the work, use a loop")                \
    X(TOO_DEEP,    "nested too deeply", "Remove a layer of calls")                                 \
    X(UNIT_FULL,   "the unit has inlined enough", "Divide the caller, or move rare work out of it")\
    X(FRAME_FULL,  "too many arguments or locals", "Give the caller or the callee fewer")          \
    X(OPEN_VALUES, "the number of arguments is unknown",                                           \
      "Pass a fixed number: put a last argument that is a call in parentheses")                    \
    X(VARARG_TAIL, "a tail call from a vararg function", "Name the caller's parameters")
// clang-format on

typedef enum Verdict {
#define X(name, reason, advice) VERDICT_##name,
    VERDICTS(X)
#undef X
} Verdict;

/* Whether to inline one callee at one position. */
typedef struct Decision {
    uint32_t position;
    const Routine *callee;
    Verdict verdict;
    double frequency;     /* of the call, for each entry into the unit */
    uint32_t size, limit; /* zero if it did not come to that */
    bool is_hot;          /* enough for a refusal to be worth a warning */
    bool has_base_case;   /* which was inlined, though the callee was refused */
    bool was_built;       /* a callee that is accepted may yet prove unreachable */
} Decision;

typedef struct Warning {
    const char *place, *problem, *advice;
} Warning;

/* An entry of the link table that the code counts up, and the row that it belongs to. */
typedef struct Counter {
    LinkIndex link;
    LinkIndex passed_on; /* counts those of its events that went on to another row; or NO_LINK */
    RowKey key;
    unsigned column;
} Counter;

typedef enum Phase { PHASE_BUILD, PHASE_OPTIMIZE, PHASE_LOWER, PHASE_COUNT } Phase;

typedef struct Notes {
    unsigned trace, report; /* as in JitOptions */
    Arena texts;
    VECTOR(Decision) decisions;
    VECTOR(Warning) warnings;
    VECTOR(Counter) counters;
    VECTOR(const char *) expectations; /* by guard, for --trace=deopt */
    VECTOR(const char *) splits;       /* for --trace=split */
    double seconds[PHASE_COUNT];
    uint32_t node_count, refused_count;
} Notes;

Notes *notes_new(unsigned trace, unsigned report);
void notes_free(Notes *notes);

const char *notes_keep(Notes *notes, const char *text);

/* Returns the counter's entry in the link table. */
LinkIndex notes_add_counter(Notes *notes, Manifest *manifest, RowKey key, unsigned column);

/* Moves the counts from a link table to the account. */
void notes_settle(const Notes *notes, uint64_t *links, Account *account);

#endif
