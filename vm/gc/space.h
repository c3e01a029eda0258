/* What the collector needs of the allocator. Only vm/gc includes this. */
#ifndef TVM_VM_GC_SPACE_H
#define TVM_VM_GC_SPACE_H

#include "vm/gc/heap.h"

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Makes every object young again, before a full collection marks. */
void space_clear_marks(Vm *vm);

/* After marking: frees the blocks without a marked cell, and notes which others have room. It looks
 * only at those that were allocated from or lost their marks. If it `poisons`, dead cells are
 * overwritten, so that a use of one shows. */
void space_sweep(Vm *vm, bool poisons);

/* The bytes allocated since the last sweep, those outside the heap included. */
size_t space_pressure(const Vm *vm);

/* Has allocation ask for a collection once the pressure passes `bytes`. */
void space_set_budget(Vm *vm, size_t bytes);

/* Returns to the system what is free beyond `spare_bytes`. */
void space_trim(Vm *vm, size_t spare_bytes);

/* What the heap has from the system, in pages that hold no object. */
size_t space_free_bytes(const Vm *vm);

/* Implemented by the collector, for the allocator. */
void collector_open(Vm *vm);
void collector_close(Vm *vm);
void collector_set_budget(Vm *vm);

#endif
