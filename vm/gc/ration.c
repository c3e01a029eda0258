/* Running out of memory, by the state's limit or by the system's.
 *
 * The collector, the compiler and much small bookkeeping use malloc where they cannot fail. So the
 * heap stops growing while the system still has some to spare, and it is the script that gets the
 * error.
 *
 * Allocation cannot collect. A script that has caught the error and dropped its data must therefore
 * get as far as the next poll: until a collection finds room, the state is short, and may take a
 * little more. */
#include "vm/gc/ration.h"

#include "vm/gc/collector.h"
#include "vm/gc/region.h"
#include "vm/gc/space.h"
#include "vm/runtime/error.h"

#include <malloc.h>

enum {
    /* For the compiler's graphs, and a coroutine's stack that has to be copied. */
    SMALLEST_SPARE = 16 << 20,
    /* The collector's lists can take a pointer for each small object. */
    SPARE_DIVISOR = 4,
    /* The script may drop its data only after the first, and finalizers need one more. */
    FULL_COLLECTIONS_AFTER_SHORTAGE = 3,
    /* Asking the system takes two calls, so small requests share a question. */
    PROBE_INTERVAL = 1 << 20,
};

void heap_set_limit(Vm *vm, size_t bytes) {
    vm->heap.ration->limit = bytes ? bytes : SIZE_MAX;
    loans_review(vm);
    collector_set_budget(vm);
}

void heap_waive_limits(Vm *vm, int change) {
    vm->heap.ration->waivers += change;
}

void heap_fail_allocation(Vm *vm, uint64_t number) {
    /* That empties the runs, from which allocation goes uncounted. */
    gc_collect(vm, COLLECT_AS_NEEDED);
    vm->heap.ration->until_failure = number;
}

static bool is_within_limit(const Vm *vm, size_t bytes, size_t grace) {
    size_t limit = vm->heap.ration->limit;
    if (limit == SIZE_MAX)
        return true;
    size_t total = heap_bytes_in_use(vm) + bytes;
    return total <= limit || total - limit <= grace;
}

bool ration_allows(Vm *vm, size_t bytes) {
    Ration *ration = vm->heap.ration;
    if (ration->waivers > 0)
        return true;
    if (ration->until_failure > 0 && --ration->until_failure == 0)
        return false;
    return is_within_limit(vm, bytes, ration->is_short ? RATION_GRACE_BYTES : 0) &&
           loans_allow(vm, bytes);
}

static size_t full_spare_bytes(const Vm *vm) {
    return SMALLEST_SPARE + heap_bytes_in_use(vm) / SPARE_DIVISOR;
}

size_t ration_spare_bytes(const Vm *vm) {
    const Ration *ration = vm->heap.ration;
    if (ration->waivers > 0)
        return 0;
    return full_spare_bytes(vm) - (ration->is_short ? SMALLEST_SPARE / 2 : 0);
}

bool ration_is_scarce(const Vm *vm, size_t bytes) {
    return !mapping_leaves_spare(bytes + REGION_BYTES, full_spare_bytes(vm)) &&
           space_free_bytes(vm) < bytes;
}

void heap_note_shortage(Vm *vm) {
    vm->heap.ration->is_short = true;
    vm->heap.ration->full_collections_owed = FULL_COLLECTIONS_AFTER_SHORTAGE;
    vm_request(vm, REQUEST_COLLECTION); /* even if the collector is stopped */
}

void ration_review(Vm *vm) {
    Ration *ration = vm->heap.ration;
    loans_review(vm);
    ration->full_collections_owed -= ration->full_collections_owed > 0;
    if (ration->is_short)
        ration->is_short =
            !is_within_limit(vm, RATION_GRACE_BYTES, 0) || ration_is_scarce(vm, RATION_GRACE_BYTES);
}

/* This leaves less to spare than the heap does, so that a full heap does not stop a function's
 * first call. */
static bool system_has_room(Vm *vm, size_t bytes) {
    Ration *ration = vm->heap.ration;
    if (ration->unprobed_bytes + bytes < PROBE_INTERVAL) {
        ration->unprobed_bytes += bytes;
        return true;
    }
    /* A vector takes more addresses than it uses. */
    if (!mapping_leaves_spare(bytes + bytes / 2, ration_spare_bytes(vm) / 4 * 3) &&
        (bytes > PROBE_INTERVAL || mallinfo2().fordblks < SMALLEST_SPARE / 2))
        return false;
    ration->unprobed_bytes = 0;
    return true;
}

bool heap_has_room(Vm *vm, size_t bytes) {
    bool has_room = ration_allows(vm, bytes) && system_has_room(vm, bytes);
    if (!has_room)
        heap_note_shortage(vm);
    return has_room;
}

void heap_require_room(Vm *vm, size_t bytes) {
    if (!heap_has_room(vm, bytes))
        vm_raise_memory_error(vm);
}

void gc_make_room(Vm *vm, size_t bytes) {
    if (!is_within_limit(vm, bytes, 0) || (bytes > PROBE_INTERVAL && ration_is_scarce(vm, bytes)))
        gc_collect(vm, COLLECT_FULL);
}
