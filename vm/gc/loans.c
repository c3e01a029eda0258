/* A host's allocator, as a way to count and limit a state's memory.
 *
 * The heap's regions are too large, and too strictly aligned, to come from an allocator. So the
 * state borrows as many bytes from it as are in use, and never touches them.
 *
 * A refusal may be the fault of garbage, and allocation cannot collect. So the first refusal only
 * asks for a collection, and the state may overdraw a little until then. */
#include "vm/gc/collector.h"
#include "vm/gc/ration.h"
#include "vm/gc/space.h"

#include <stdlib.h>

enum {
    SMALLEST_LOAN = 16 * 1024,
    /* A loan is this part of those before it, unless the lender will give only what is needed. */
    LOAN_DIVISOR = 16,
};

static void update_threshold(Ration *ration) {
    ration->unasked_bytes = smaller(ration->limit, ration->lender ? ration->lent_bytes : SIZE_MAX);
}

static bool borrow(Ration *ration, size_t bytes) {
    void *block = ration->lender(ration->lender_data, NULL, 0, bytes);
    if (!block)
        return false;
    VECTOR_PUSH(ration->loans, (Loan){block, bytes});
    ration->lent_bytes += bytes;
    update_threshold(ration);
    return true;
}

static bool cover(Ration *ration, size_t total) {
    if (total <= ration->lent_bytes)
        return true;
    size_t needed = total - ration->lent_bytes + SMALLEST_LOAN;
    size_t ample = ration->lent_bytes / LOAN_DIVISOR;
    return (ample > needed && borrow(ration, ample)) || borrow(ration, needed);
}

static void repay_down_to(Ration *ration, size_t total) {
    while (ration->loans.count > 0 && ration->lent_bytes > total) {
        Loan loan = ration->loans.items[--ration->loans.count];
        ration->lender(ration->lender_data, loan.block, loan.bytes, 0);
        ration->lent_bytes -= loan.bytes;
    }
    update_threshold(ration);
}

bool heap_set_lender(Vm *vm, Lender *lender, void *data) {
    Ration *ration = vm->heap.ration;
    ration->lender = lender;
    ration->lender_data = data;
    loans_review(vm);
    return !ration->is_overdrawn;
}

bool loans_allow(Vm *vm, size_t bytes) {
    Ration *ration = vm->heap.ration;
    if (!ration->lender)
        return true;
    size_t total = heap_bytes_in_use(vm) + bytes;
    if (cover(ration, total))
        return true;
    if (ration->is_overdrawn) {
        ration->is_overdrawn = false; /* so that the script can go on to drop its data */
        return false;
    }
    heap_note_shortage(vm);
    return total - ration->lent_bytes <= RATION_GRACE_BYTES;
}

void loans_review(Vm *vm) {
    Ration *ration = vm->heap.ration;
    size_t in_use = ration->lender ? heap_bytes_in_use(vm) : 0;
    repay_down_to(ration, in_use + in_use / LOAN_DIVISOR + SMALLEST_LOAN);
    ration->is_overdrawn = !cover(ration, in_use);
}

void loans_close(Vm *vm) {
    repay_down_to(vm->heap.ration, 0);
    free(vm->heap.ration->loans.items);
}
