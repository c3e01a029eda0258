/* The collector's state, and what its parts need of each other. Only vm/gc includes this.
 *
 * An object is white while its mark bit is clear, gray while it is marked and waits in `gray`, and
 * black once it has been traced. Between collections, black means old. */
#ifndef TVM_VM_GC_STATE_H
#define TVM_VM_GC_STATE_H

#include "vm/gc/collector.h"
#include "vm/gc/region.h"

typedef VECTOR(Object *) ObjectList;

/* Object.mark of a white object that is the key of a Waiter. */
enum { MARK_AWAITED = 1 };

typedef enum Weakness { WEAK_KEYS = 1, WEAK_VALUES = 2 } Weakness;

typedef struct WeakTable {
    Table *table;
    unsigned weakness;
} WeakTable;

/* An ephemeron's value, which is alive if its key turns out to be. */
typedef struct Waiter {
    const Object *key;
    Value value;
    uint32_t next; /* in the bucket's chain: an index plus one */
} Waiter;

/* The part of a long array or dictionary that is still to be traced. */
typedef struct Remainder {
    Object *storage;
    uint32_t first;
} Remainder;

/* The interned light userdata. */
typedef struct Lights {
    VECTOR(struct Userdata *) all; /* oldest first */
    uint32_t old_count;
    struct Userdata **buckets; /* as many as all.capacity */
} Lights;

typedef struct Collector {
    Lights lights;

    /* Marking. Between collections, `gray` holds what the barrier has marked or remembered. */
    ObjectList gray;
    VECTOR(Remainder) remainders;
    size_t scan_credit; /* slots that stores into large tables have paid for */

    /* Weak references met by this collection. */
    VECTOR(WeakTable) weak_tables;
    uint32_t weak_tables_traced;
    VECTOR(Waiter) waiters;
    uint32_t *waiter_buckets; /* as many as waiters.capacity */
    VECTOR(Entry *) removed_entries;
    bool cleared_any, is_collecting;
    bool lists_are_full; /* see weak_has_room */
    Watch cleared_watch; /* the highest among the cleared entries */

    /* Finalizers. */
    ObjectList finalizable; /* in order of registration */
    uint32_t old_finalizable;
    ObjectList due; /* unreachable, and kept until their finalizers have run */
    uint32_t first_due;
    Value interrupted_error; /* vm->error of the code that the finalizers interrupt */
    bool is_finalizing, is_closing;

    /* Pacing. */
    size_t live_after_full, live_after_last;
    size_t allocated_since_full, minors_since_full;
    unsigned scarcity; /* how often the nursery is halved, for the system to have room for it */
    bool is_stopped, is_stressed;
    GcStatistics statistics;
} Collector;

/* mark.c: traces until no object is gray. */
void mark_drain(Vm *vm);

/* light.c: forgets those that are not marked. */
void lights_sweep(Lights *lights, bool full);

/* weak.c */

/* What `metatable` makes weak: a set of Weakness. */
unsigned weak_mode(const Vm *vm, Table *metatable);

/* Whether a list of weak references can take one more. If the system has no memory for that, the
 * reference counts as a strong one in this collection. */
bool weak_has_room(Collector *collector, uint32_t count, uint32_t capacity, size_t size);

/* Deals with the key of an entry whose value is nil. Pushes nothing on the gray stack. */
void weak_note_removed(Vm *vm, Entry *entry);

/* Marks the values that wait for `key`. */
void weak_release_waiters(Vm *vm, const Object *key);

/* Traces until nothing more is reachable, through ephemerons too. */
void weak_converge(Vm *vm);

/* Clears the dead values in the weak tables from number `first` on. */
void weak_clear_values(Vm *vm, uint32_t first);

/* Clears the dead keys, and forgets the weak references of this collection. */
void weak_finish(Vm *vm);

/* finalizer.c */

void finalizers_mark_due(Vm *vm);

/* Makes the unmarked objects that have a finalizer due, and marks them. */
void finalizers_resurrect(Vm *vm, bool full);

#endif
