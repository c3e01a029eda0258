/* How much more memory a state may take. Only vm/gc includes this. */
#ifndef TVM_VM_GC_RATION_H
#define TVM_VM_GC_RATION_H

#include "vm/gc/heap.h"

/* How far past its limit a state may go while it is short. */
enum { RATION_GRACE_BYTES = 1 << 20 };

typedef struct Loan {
    void *block;
    size_t bytes;
} Loan;

typedef struct Ration {
    size_t limit;           /* or SIZE_MAX */
    size_t unasked_bytes;   /* up to here, ration_allows has no objection */
    size_t unprobed_bytes;  /* granted by heap_has_room since the system was last asked */
    uint64_t until_failure; /* see heap_fail_allocation */
    int waivers, full_collections_owed;
    bool is_short; /* memory ran out, and no collection since has found room */

    /* See loans.c. */
    Lender *lender;
    void *lender_data;
    VECTOR(Loan) loans;
    size_t lent_bytes;
    bool is_overdrawn; /* the last collection left more in use than the lender allows */
} Ration;

/* Whether the limit allows `bytes` more. Each call counts as an allocation. */
bool ration_allows(Vm *vm, size_t bytes);

/* What the system must have left after the heap has grown. */
size_t ration_spare_bytes(const Vm *vm);

/* Whether the system would refuse to let the heap grow by `bytes`. */
bool ration_is_scarce(const Vm *vm, size_t bytes);

/* After a collection. */
void ration_review(Vm *vm);

/* Whether the lender, if there is one, allows `bytes` more. */
bool loans_allow(Vm *vm, size_t bytes);
void loans_review(Vm *vm);
void loans_close(Vm *vm);

#endif
