/* The collector: precise, generational by sticky marks, and run only at polls.
 *
 * An object that survives one collection is old. A minor collection traces from the roots and the
 * remembered set and stops at old objects; a full one forgets all marks first. Every store of an
 * object into another object must be followed by gc_barrier, unless the holder was allocated since
 * the last poll. A table stands for its array, fields and dictionary. Stacks need no barrier. */
#ifndef TVM_VM_GC_COLLECTOR_H
#define TVM_VM_GC_COLLECTOR_H

#include "vm/vm.h"

ALWAYS_INLINE void *gc_allocate(Vm *vm, Kind kind, size_t bytes) {
    if (LIKELY(bytes <= HEAP_INLINE_BYTES)) {
        size_t granules = (bytes + HEAP_GRANULE - 1) / HEAP_GRANULE;
        FreeRun *run = &vm->heap.runs[granules];
        if (LIKELY(run->cursor != run->limit)) {
            Object *object = (Object *)run->cursor;
            run->cursor += granules * HEAP_GRANULE;
            *object = (Object){.kind = (uint8_t)kind};
            return object;
        }
    }
    return heap_allocate_slow(vm, kind, bytes);
}

/* Has the next minor collection trace all of `holder` again. For bulk stores and new storage. */
void gc_remember(Vm *vm, Object *holder);

/* Remembers `holder`. For a large table it keeps `stored` alive instead, so that one store does not
 * cost a scan of the whole table. */
void gc_barrier_slow(Vm *vm, Object *holder, Object *stored);

ALWAYS_INLINE void gc_barrier(Vm *vm, Object *holder, Value stored) {
    if (UNLIKELY(holder->barrier & BARRIER_OLD) && value_is_object(stored))
        gc_barrier_slow(vm, holder, value_as_object(stored));
}

typedef enum CollectionKind { COLLECT_AS_NEEDED, COLLECT_FULL } CollectionKind;

/* Collects now; vm->execution must describe the running frame. Runs no Lua code: finalizers are
 * queued and REQUEST_FINALIZERS is made. Returns whether any weak entry was cleared. */
bool gc_collect(Vm *vm, CollectionKind kind);

/* Whether a callback has been reached from gc_collect. */
bool gc_is_collecting(const Vm *vm);

/* Collects if garbage could be what keeps an allocation of `bytes` from succeeding. */
void gc_make_room(Vm *vm, size_t bytes);

/* Calls the queued finalizers. Their errors become warnings. */
void gc_run_finalizers(Vm *vm);

/* Whether a finalizer is running. */
bool gc_is_finalizing(const Vm *vm);

/* Calls the finalizer of every object that has one, as the state closes. */
void gc_finalize_all(Vm *vm);

/* Notes that `object` was given a metatable with __gc. */
void gc_register_finalizer(Vm *vm, Object *object);

/* While stopped, only explicit collections happen. */
void gc_set_running(Vm *vm, bool running);
bool gc_is_running(const Vm *vm);

/* Under stress, the first poll after any allocation collects, and freed cells are poisoned. */
void gc_set_stress(Vm *vm, bool stress);

/* For the tracing functions of other modules, during a collection. */
void gc_mark(Vm *vm, Value value);
bool gc_is_marked(const Vm *vm, const Object *object);

typedef struct GcStatistics {
    uint64_t minor_collections, full_collections;
    double seconds;
} GcStatistics;

GcStatistics gc_statistics(const Vm *vm);

#endif
