/* The audit: exact counts of what ran, kept in every tier for the prediction log and for
 * coverage. The compiler never reads them.
 *
 * Each state counts into an Audit of its own, so threads lose nothing and need no atomic addition.
 * A prototype owns the audits of all its routines, and outlives them. */
#ifndef TVM_VM_RUNTIME_AUDIT_H
#define TVM_VM_RUNTIME_AUDIT_H

#include "vm/bytecode/feedback.h"
#include "vm/vm.h"

/* A site that calls more functions than this counts the others only in its total. */
enum { AUDIT_CASE_LIMIT = 256 };

typedef struct AuditCase {
    struct AuditCase *next;
    Observation outcome;
    uint64_t count;
} AuditCase;

typedef struct AuditSite {
    uint64_t sides[2]; /* of a branch; a site with outcomes has its executions in the first */
    AuditCase *cases;
    bool is_derived[2]; /* compiled code does not count that side; never both */
    uint64_t abandoned; /* frames that began the instruction and will never finish it */
} AuditSite;

typedef struct Audit {
    struct Audit *next;
    uint64_t calls;
    AuditSite sites[]; /* by pc */
} Audit;

Audit *audit_new(Prototype *prototype);
void audit_free_all(Prototype *prototype);

/* Another thread may be adding to these lists. */
#define AUDIT_FOLLOW(link) __atomic_load_n(&(link), __ATOMIC_ACQUIRE)

/* Arithmetic and comparisons have types for outcomes, and calls have callees. */
static inline bool audit_counts_types(Opcode opcode) {
    return (opcode >= OP_ADD && opcode <= OP_BNOT) ||
           (opcode >= OP_EQUAL && opcode <= OP_GREATER_EQUAL);
}

static inline bool audit_counts_outcomes(Opcode opcode) {
    return audit_counts_types(opcode) || opcode_info[opcode].site == SITE_CALL;
}

/* The one outcome that an observation, or a profile's case, stands for. A call's is its target.
 * Two numbers are a pair of floats if either is a float, since that decides the machine operation;
 * any other outcome has one kind for each operand's type. */
Observation audit_outcome(Opcode opcode, Observation key);

/* For the interpreter. */
void audit_observation(Vm *vm, AuditSite *site, Opcode opcode, Observation key);

/* For compiled code, which counts before it does an instruction. If it then leaves that to the
 * interpreter, it sets vm->audited_already. */
void audit_operands(AuditSite *site, Value left, Value right);
void audit_callee(AuditSite *site, Value function);

/* Coverage derives each instruction's count from those of calls, back edges, abandoned frames and
 * one side of each branch. A JUMP that is a back edge counts as a branch taken. */
static inline bool audit_counts_jump(const Prototype *prototype, uint32_t pc) {
    return prototype->code[pc].opcode == OP_JUMP && prototype->code[pc].b <= pc;
}

/* Whether compiled code may leave that side uncounted. The first to ask decides. */
static inline bool audit_derive_side(AuditSite *site, bool jumped) {
    return site->is_derived[jumped] = !site->is_derived[!jumped];
}

/* Counts the frames above `survivor` as abandoned; all of them if it is NULL. */
void audit_abandon(const Execution *execution, const Value *survivor);

#endif
