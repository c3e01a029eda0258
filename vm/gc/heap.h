/* The heap: size-class blocks with bump allocation. Objects never move.
 *
 * Allocation never collects and never runs Lua code. When the nursery is used up it only asks for
 * a poll (vm_request), and the collection happens there. So C code needs to root a value only
 * across a call that can run Lua or poll, and compiled code only at its calls and loop polls.
 * Allocation can raise Lua's memory error.
 *
 * Each size class allocates from a run of free cells. Sweeping is finding the next such run in a
 * block's mark bitmap: dead objects are never touched, so none may own memory outside the heap
 * unless a registry of its kind is swept for it. */
#ifndef TVM_VM_GC_HEAP_H
#define TVM_VM_GC_HEAP_H

#include "vm/object/value.h"

enum {
    HEAP_GRANULE = 16,
    /* Up to this size every multiple of the granule is a class, and allocation is inline. */
    HEAP_INLINE_BYTES = 576,
    HEAP_INLINE_CLASSES = HEAP_INLINE_BYTES / HEAP_GRANULE + 1,
};

typedef struct FreeRun {
    char *cursor, *limit;
} FreeRun;

typedef struct Heap {
    FreeRun runs[HEAP_INLINE_CLASSES]; /* indexed by size in granules */
    struct Space *space;               /* blocks and large objects */
    struct Collector *collector;
    struct Ration *ration;
} Heap;

void heap_open(Vm *vm);
void heap_close(Vm *vm);

/* Serves any size. Returns memory whose first 8 bytes are a header of `kind`; the rest is junk. */
void *heap_allocate_slow(Vm *vm, Kind kind, size_t bytes);

/* Bytes in use as of the last collection, plus those allocated since. */
size_t heap_bytes_in_use(const Vm *vm);

/* Counts memory that an object holds outside the heap toward the next collection. */
void heap_note_external(Vm *vm, size_t bytes);

/* For memory outside the heap whose release is reported too, as a negative change. It also counts
 * as in use, and toward the limit. Raises no error. */
void heap_account_external(Vm *vm, ptrdiff_t change);

/* Running out: see ration.c. */

/* Past `bytes`, allocation raises the memory error. Zero lifts the limit. */
void heap_set_limit(Vm *vm, size_t bytes);

/* Has the state hold as much of a host's memory as it uses, so that the host can count and limit
 * that. Returns whether the lender allows what is in use now. */
typedef void *Lender(void *data, void *block, size_t old_size, size_t size);
bool heap_set_lender(Vm *vm, Lender *lender, void *data);

/* Code that takes from malloc an amount that a script decides asks first whether the limit and the
 * system allow it. The second form raises the memory error if they do not. */
bool heap_has_room(Vm *vm, size_t bytes);
void heap_require_room(Vm *vm, size_t bytes);

/* Memory has run out: asks for full collections. */
void heap_note_shortage(Vm *vm);

/* Code that allocates little, and cannot be abandoned halfway, brackets itself with +1 and -1.
 * Meanwhile only the system's refusal is an error. */
void heap_waive_limits(Vm *vm, int change);

/* For finding faults: the allocation or question of that number, counted from 1 and from now,
 * fails. Zero withdraws that. It collects. */
void heap_fail_allocation(Vm *vm, uint64_t number);

#endif
