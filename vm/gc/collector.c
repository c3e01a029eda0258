/* A collection from start to end, and the choice of when to make one and of which kind. */
#include "vm/gc/ration.h"
#include "vm/gc/space.h"
#include "vm/gc/state.h"
#include "vm/object/class.h"
#include "vm/object/watch.h"
#include "vm/runtime/access.h"
#include "vm/runtime/coroutine.h"

#include <stdlib.h>

enum {
    /* Allocation between collections: small enough to stay in the last-level cache, large enough
     * for most objects to die in. It grows with the heap, as the roots and the remembered set do.
     */
    SMALLEST_NURSERY = 4 << 20,
    NURSERY_DIVISOR = 8,
    /* A full collection is due when the heap has doubled, so that each byte pays for a bounded
     * amount of marking. The slack keeps a small heap from doubling all the time. */
    GROWTH_FACTOR = 2,
    GROWTH_SLACK = 4 << 20,
    /* One is also due after this many times the live heap has been allocated, so that old garbage
     * is finalized even if the heap does not grow. */
    TURNOVER_FACTOR = 32,
    TURNOVER_SLACK = 32 << 20,
    /* Under a memory limit, this part of the room that is left may be allocated before the next
     * collection, and the same part may be old garbage. The rest is for large requests. */
    HEADROOM_DIVISOR = 4,
    /* The nursery when the system has next to nothing left. */
    SCARCE_NURSERY = RATION_GRACE_BYTES / HEADROOM_DIVISOR,
    /* Under stress, each collection pays for marking this much toward a full one. */
    STRESS_BYTES_PER_COLLECTION = 16 * 1024,
};

void collector_open(Vm *vm) {
    vm->heap.collector = memory_zeroed(1, sizeof(Collector));
    collector_set_budget(vm);
}

/* These lists are empty after a collection, and would otherwise keep their largest size. */
static void release_lists(Collector *collector) {
    free(collector->gray.items);
    free(collector->weak_tables.items);
    free(collector->removed_entries.items);
    memset(&collector->gray, 0, sizeof collector->gray);
    memset(&collector->weak_tables, 0, sizeof collector->weak_tables);
    memset(&collector->removed_entries, 0, sizeof collector->removed_entries);
}

void collector_close(Vm *vm) {
    Collector *collector = vm->heap.collector;
    release_lists(collector);
    free(collector->remainders.items);
    free(collector->finalizable.items);
    free(collector->due.items);
    free(collector->lights.all.items);
    free(collector->lights.buckets);
    free(collector);
}

/* Pacing. */

static size_t share_of_headroom(const Vm *vm, size_t in_use) {
    size_t limit = vm->heap.ration->limit;
    return (limit - smaller(in_use, limit)) / HEADROOM_DIVISOR;
}

static size_t nursery_bytes(const Vm *vm) {
    size_t live = vm->heap.collector->live_after_last;
    size_t bytes = live / NURSERY_DIVISOR;
    return smaller(bytes > SMALLEST_NURSERY ? bytes : SMALLEST_NURSERY,
                   share_of_headroom(vm, live));
}

/* How much the heap may grow from one full collection to the next. */
static size_t allowed_growth(const Vm *vm) {
    size_t live = vm->heap.collector->live_after_full;
    return smaller(live * (GROWTH_FACTOR - 1) + GROWTH_SLACK, share_of_headroom(vm, live));
}

void collector_set_budget(Vm *vm) {
    const Collector *collector = vm->heap.collector;
    if (vm->heap.ration->is_short)
        space_set_budget(vm, SCARCE_NURSERY);
    else if (collector->is_stopped)
        space_set_budget(vm, SIZE_MAX);
    else
        space_set_budget(vm, collector->is_stressed ? 0 : nursery_bytes(vm) >> collector->scarcity);
}

/* The system must have room for two nurseries, since the poll comes some time after the request. */
static unsigned measure_scarcity(const Vm *vm) {
    unsigned halvings = 0;
    for (size_t bytes = nursery_bytes(vm);
         bytes > SCARCE_NURSERY && ration_is_scarce(vm, 2 * bytes); bytes /= 2)
        halvings++;
    return halvings;
}

static bool full_is_due(const Vm *vm) {
    const Collector *collector = vm->heap.collector;
    size_t live = collector->live_after_full;
    if (collector->is_stressed && collector->minors_since_full * STRESS_BYTES_PER_COLLECTION > live)
        return true;
    if (vm->heap.ration->is_short || vm->heap.ration->full_collections_owed > 0 ||
        collector->scarcity > 0)
        return true;
    return heap_bytes_in_use(vm) > live + allowed_growth(vm) ||
           collector->allocated_since_full > live * TURNOVER_FACTOR + TURNOVER_SLACK;
}

static void plan_next_collection(Vm *vm, bool full) {
    Collector *collector = vm->heap.collector;
    collector->live_after_last = heap_bytes_in_use(vm);
    collector->scan_credit = 0;
    if (full) {
        collector->live_after_full = collector->live_after_last;
        collector->allocated_since_full = collector->minors_since_full = 0;
        collector->statistics.full_collections++;
        release_lists(collector);
        bool ran_short = vm->heap.ration->full_collections_owed > 0;
        space_trim(vm, ran_short ? 0 : allowed_growth(vm) + nursery_bytes(vm));
    } else {
        collector->minors_since_full++;
        collector->statistics.minor_collections++;
    }
    ration_review(vm);
    collector->scarcity = collector->is_stressed ? 0 : measure_scarcity(vm);
    collector_set_budget(vm);
    vm_take_request(vm, REQUEST_COLLECTION);
}

void gc_set_running(Vm *vm, bool running) {
    vm->heap.collector->is_stopped = !running;
    collector_set_budget(vm);
}

bool gc_is_running(const Vm *vm) {
    return !vm->heap.collector->is_stopped;
}

void gc_set_stress(Vm *vm, bool stress) {
    vm->heap.collector->is_stressed = stress;
    collector_set_budget(vm);
    /* A collection empties the runs, so that the next allocation of any size meets the budget. */
    if (stress)
        vm_request(vm, REQUEST_COLLECTION);
}

GcStatistics gc_statistics(const Vm *vm) {
    return vm->heap.collector->statistics;
}

/* Collecting. */

static void mark_strings(Vm *vm, String *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        gc_mark(vm, value_from_object(strings[i]));
}

static void mark_roots(Vm *vm, bool full) {
    gc_mark(vm, value_from_object(vm->globals));
    gc_mark(vm, value_from_object(vm->registry));
    gc_mark(vm, vm->error);
    gc_mark(vm, value_from_object(vm->memory_message));
    for (size_t i = 0; i < KIND_COUNT; i++)
        gc_mark(vm, value_from_object(vm->kind_metatables[i]));
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        gc_mark(vm, value_from_object(vm->builtins[i]));
    mark_strings(vm, vm->kind_names, COUNT_OF(vm->kind_names));
    mark_strings(vm, vm->metamethod_names, COUNT_OF(vm->metamethod_names));
    mark_strings(vm, vm->byte_strings, COUNT_OF(vm->byte_strings));
    shapes_trace(vm, full);
    coroutines_trace_active(vm);
    finalizers_mark_due(vm);
}

/* In the manual's order: an object that only a finalizer will see is gone from weak values before
 * the finalizer runs, but stays a weak key until it is freed. */
static void mark_and_clear(Vm *vm, bool full) {
    Collector *collector = vm->heap.collector;
    if (full) {
        collector->gray.count = 0;
        space_clear_marks(vm);
    }
    mark_roots(vm, full);
    weak_converge(vm);
    weak_clear_values(vm, 0);
    uint32_t reachable_weak_tables = collector->weak_tables.count;
    finalizers_resurrect(vm, full);
    weak_converge(vm);
    weak_clear_values(vm, reachable_weak_tables);
    weak_finish(vm);
}

static void sweep(Vm *vm, bool full) {
    coroutines_sweep(vm, full); /* while their frames' code and routines can still be read */
    if (vm->callbacks.marked)
        vm->callbacks.marked(vm, full);
    classes_sweep(vm, full);
    routines_sweep(vm, full);
    strings_sweep(vm, full);
    lights_sweep(&vm->heap.collector->lights, full);
    lookup_cache_clear(vm);
    space_sweep(vm, vm->heap.collector->is_stressed);
}

bool gc_collect(Vm *vm, CollectionKind kind) {
    Collector *collector = vm->heap.collector;
    double start = clock_seconds();
    collector->allocated_since_full += space_pressure(vm);
    collector->is_collecting = true;
    collector->cleared_any = false;
    collector->cleared_watch = WATCH_NONE;

    bool full = kind == COLLECT_FULL || full_is_due(vm);
    mark_and_clear(vm, full);
    sweep(vm, full);
    plan_next_collection(vm, full);
    collector->statistics.seconds += clock_seconds() - start;

    if (collector->cleared_watch != WATCH_NONE)
        watch_broken(vm, collector->cleared_watch);
    collector->is_collecting = false;
    return collector->cleared_any;
}

bool gc_is_collecting(const Vm *vm) {
    return vm->heap.collector->is_collecting;
}
