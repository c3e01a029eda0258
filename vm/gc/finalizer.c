/* Finalizers. A collection only finds which are due; they run later, at a poll.
 *
 * Those found by one collection run in reverse order of registration. A due object, and all that it
 * reaches, stays alive until its finalizer has run, and is freed by a later collection. */
#include "vm/gc/state.h"
#include "vm/object/class.h"
#include "vm/runtime/coroutine.h"

#include <stdio.h>

enum { WARNING_SIZE = 1024, SMALLEST_LIST = 4096 };

void gc_register_finalizer(Vm *vm, Object *object) {
    Collector *collector = vm->heap.collector;
    if ((object->flags & OBJECT_FINALIZABLE) || collector->is_closing)
        return;
    /* A collection cannot fail, so the room for becoming due is taken now. */
    ObjectList *due = &collector->due;
    if (due->count + collector->finalizable.count >= due->capacity) {
        heap_require_room(vm, 2 * (size_t)due->capacity * sizeof(Object *));
        due->items = memory_grow(due->items, &due->capacity, sizeof(Object *));
    }
    object->flags |= OBJECT_FINALIZABLE;
    VECTOR_PUSH(collector->finalizable, object);
}

bool gc_is_finalizing(const Vm *vm) {
    return vm->heap.collector->is_finalizing;
}

void finalizers_mark_due(Vm *vm) {
    const Collector *collector = vm->heap.collector;
    gc_mark(vm, collector->interrupted_error);
    for (uint32_t i = collector->first_due; i < collector->due.count; i++)
        gc_mark(vm, value_from_object(collector->due.items[i]));
}

static void request_if_due(Vm *vm) {
    const Collector *collector = vm->heap.collector;
    if (collector->first_due < collector->due.count && !collector->is_finalizing)
        vm_request(vm, REQUEST_FINALIZERS);
}

void finalizers_resurrect(Vm *vm, bool full) {
    Collector *collector = vm->heap.collector;
    ObjectList *registered = &collector->finalizable;
    uint32_t first = full ? 0 : collector->old_finalizable;
    for (uint32_t i = registered->count; i-- > first;) {
        Object *object = registered->items[i];
        if (!mark_is_set(object)) {
            VECTOR_PUSH(collector->due, object);
            gc_mark(vm, value_from_object(object));
            registered->items[i] = NULL;
        }
    }
    uint32_t kept = first;
    for (uint32_t i = first; i < registered->count; i++)
        if (registered->items[i])
            registered->items[kept++] = registered->items[i];
    collector->old_finalizable = registered->count = kept;
    request_if_due(vm);
}

static void call_finalizer(Vm *vm, void *object) {
    Value argument = value_from_object(object);
    Value finalizer = value_metamethod(vm, argument, META_GC);
    if (finalizer != VALUE_NIL)
        hook_call_finalizer(vm, finalizer, argument);
}

static void warn_of_error(Vm *vm) {
    char warning[WARNING_SIZE];
    (void)snprintf(warning, sizeof warning, "error in __gc (%s)",
                   value_is(vm->error, KIND_STRING) ? value_as_string(vm->error)->bytes
                                                    : "error object is not a string");
    vm_warn(vm, warning);
}

static void drop_finalized(Collector *collector) {
    ObjectList *due = &collector->due;
    due->count -= collector->first_due;
    memmove(due->items, due->items + collector->first_due, due->count * sizeof(Object *));
    collector->first_due = 0;

    ObjectList *registered = &collector->finalizable;
    uint32_t capacity = 2 * (due->count + registered->count) + SMALLEST_LIST;
    if (capacity < due->capacity / 2) {
        due->items = memory_resize(due->items, capacity, sizeof(Object *));
        registered->items = memory_resize(registered->items, capacity, sizeof(Object *));
        due->capacity = registered->capacity = capacity;
    }
}

void gc_run_finalizers(Vm *vm) {
    Collector *collector = vm->heap.collector;
    if (collector->is_finalizing || collector->due.count == 0)
        return;
    collector->is_finalizing = true;
    collector->interrupted_error = vm->error;
    int64_t result_count = vm->result_count;
    coroutine_forbid_yield(vm, 1);

    /* Those that become due meanwhile wait, or finalizers that make more could starve the script.
     */
    for (uint32_t end = collector->due.count; collector->first_due < end;) {
        Object *object = collector->due.items[collector->first_due++];
        object->flags &= (uint8_t)~OBJECT_FINALIZABLE;
        if (vm_protect(vm, call_finalizer, object, VALUE_NIL) != STATUS_OK)
            warn_of_error(vm);
    }
    drop_finalized(collector);

    coroutine_forbid_yield(vm, -1);
    vm->result_count = result_count;
    vm->error = collector->interrupted_error;
    collector->interrupted_error = VALUE_NIL;
    collector->is_finalizing = false;
    request_if_due(vm);
}

void gc_finalize_all(Vm *vm) {
    Collector *collector = vm->heap.collector;
    ObjectList *registered = &collector->finalizable;
    collector->is_closing = true;
    /* A finalizer may be closing the state with os.exit, and will then never be returned to. */
    collector->is_finalizing = false;
    while (registered->count > 0)
        VECTOR_PUSH(collector->due, registered->items[--registered->count]);
    collector->old_finalizable = 0;
    gc_run_finalizers(vm);
}
