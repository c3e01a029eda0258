/* Tracing, and the write barrier that feeds it between collections.
 *
 * Marking an object only sets its bit and pushes it; the object itself is first read when it is
 * traced, after a prefetch. A table's storage belongs to that table alone, so it is traced whenever
 * the table is, marked or not. */
#include "vm/gc/state.h"
#include "vm/object/class.h"
#include "vm/object/userdata.h"
#include "vm/runtime/coroutine.h"

#include <stdlib.h>

enum {
    /* Objects between their prefetch and their tracing: enough to cover a miss. A power of two. */
    PREFETCH_DISTANCE = 8,
    /* Long arrays and dictionaries are traced in pieces, which keeps the gray stack short. */
    PIECE_LENGTH = 256,
    /* The most that one step pushes: a piece of a dictionary, or a closure's upvalues. */
    STEP_PUSH_LIMIT = 2 * PIECE_LENGTH + 1,
    /* A table up to this size is traced again after a store; in a larger one, the value is kept. */
    SMALL_TABLE_SLOTS = 1024,
    /* Keeping a value costs about as much as tracing this many slots. */
    SLOTS_PER_STORE = 16,
};

void gc_mark(Vm *vm, Value value) {
    if (!value_is_object(value) || mark_is_set(value_as_object(value)))
        return;
    mark_set(value_as_object(value));
    VECTOR_PUSH(vm->heap.collector->gray, value_as_object(value));
}

bool gc_is_marked(const Vm *vm, const Object *object) {
    (void)vm;
    return mark_is_set(object);
}

/* The barrier. */

void gc_remember(Vm *vm, Object *holder) {
    if (!(holder->barrier & BARRIER_OLD))
        return;
    holder->barrier &= (uint8_t)~BARRIER_OLD;
    VECTOR_PUSH(vm->heap.collector->gray, holder);
}

static size_t table_slots(const Table *table) {
    bool has_dictionary = table->header.shape == SHAPE_DICTIONARY && table->dictionary;
    return table->array->capacity + (has_dictionary ? 2 * (size_t)table->dictionary->count : 0);
}

void gc_barrier_slow(Vm *vm, Object *holder, Object *stored) {
    Collector *collector = vm->heap.collector;
    size_t slots = holder->kind == KIND_TABLE ? table_slots((const Table *)holder) : 0;
    if (slots > SMALL_TABLE_SLOTS) {
        /* A kept value survives even if it is overwritten, and each store comes here again. So once
         * the stores have paid for a scan, the table is remembered after all. */
        collector->scan_credit += SLOTS_PER_STORE;
        if (collector->scan_credit < slots) {
            gc_mark(vm, value_from_object(stored));
            return;
        }
        collector->scan_credit -= slots;
    }
    gc_remember(vm, holder);
}

/* Tracing. The top of the gray stack stays in a register, and there is room for a whole step. */

typedef struct Tracer {
    Vm *vm;
    Object **top, **bottom;
    Object **high_water;           /* past it, a step might not fit */
    const Table *strong_metatable; /* the last one seen, marked and known not to be weak */
} Tracer;

static __attribute__((noinline)) void grow_gray(ObjectList *gray) {
    while (gray->capacity - gray->count < STEP_PUSH_LIMIT)
        gray->items = memory_grow(gray->items, &gray->capacity, sizeof(Object *));
}

/* These two bracket any call that may use gc_mark. */
ALWAYS_INLINE void tracer_store(const Tracer *tracer) {
    tracer->vm->heap.collector->gray.count = (uint32_t)(tracer->top - tracer->bottom);
}

ALWAYS_INLINE void tracer_load(Tracer *tracer) {
    ObjectList *gray = &tracer->vm->heap.collector->gray;
    if (gray->capacity - gray->count < STEP_PUSH_LIMIT)
        grow_gray(gray);
    tracer->bottom = gray->items;
    tracer->top = gray->items + gray->count;
    tracer->high_water = gray->items + gray->capacity - STEP_PUSH_LIMIT;
}

/* Without a branch, since whether an object is marked already is hard to predict. */
ALWAYS_INLINE void visit_object(Tracer *tracer, void *object) {
    uint64_t *word = mark_word(object);
    uint64_t marks = *word;
    *word = marks | mark_bit(object);
    *tracer->top = object;
    tracer->top += (marks & mark_bit(object)) == 0;
}

ALWAYS_INLINE void visit(Tracer *tracer, Value value) {
    if (value_is_object(value))
        visit_object(tracer, value_as_object(value));
}

ALWAYS_INLINE void visit_values(Tracer *tracer, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        visit(tracer, values[i]);
}

ALWAYS_INLINE void visit_storage(Tracer *tracer, Object *storage) {
    mark_set(storage);
    *tracer->top++ = storage;
}

static __attribute__((noinline)) void defer_rest(Vm *vm, Object *storage, uint32_t first) {
    VECTOR_PUSH(vm->heap.collector->remainders, (Remainder){storage, first});
}

/* Where the piece that starts at `first` ends. */
ALWAYS_INLINE uint32_t piece_end(Vm *vm, Object *storage, uint32_t first, uint32_t count) {
    if (LIKELY(count - first <= PIECE_LENGTH))
        return count;
    defer_rest(vm, storage, first + PIECE_LENGTH);
    return first + PIECE_LENGTH;
}

ALWAYS_INLINE void trace_array(Tracer *tracer, Array *array, uint32_t first) {
    uint32_t end = piece_end(tracer->vm, &array->header, first, array->capacity);
    visit_values(tracer, array->items + first, end - first);
}

ALWAYS_INLINE void trace_dictionary(Tracer *tracer, Dictionary *dictionary, uint32_t first) {
    uint32_t end = piece_end(tracer->vm, &dictionary->header, first, dictionary->count);
    for (Entry *entry = dictionary->entries + first; entry != dictionary->entries + end; entry++) {
        if (LIKELY(entry->value != VALUE_NIL)) {
            visit(tracer, entry->key);
            visit(tracer, entry->value);
        } else {
            weak_note_removed(tracer->vm, entry);
        }
    }
}

/* Leaves a weak table's contents to weak.c. */
static __attribute__((noinline)) bool defer_if_weak(Vm *vm, Table *table) {
    Collector *collector = vm->heap.collector;
    unsigned weakness = weak_mode(vm, table->metatable);
    if (!weakness || !weak_has_room(collector, collector->weak_tables.count,
                                    collector->weak_tables.capacity, sizeof(WeakTable)))
        return false;
    VECTOR_PUSH(collector->weak_tables, (WeakTable){table, weakness});
    return true;
}

ALWAYS_INLINE bool may_be_weak(const Vm *vm, const Table *metatable) {
    ShapeId shape = metatable->header.shape;
    return shape == SHAPE_DICTIONARY || (vm->shapes[shape]->metamethods & 1U << META_MODE);
}

ALWAYS_INLINE void trace_table(Tracer *tracer, Table *table) {
    Vm *vm = tracer->vm;
    if (table->metatable && table->metatable != tracer->strong_metatable) {
        visit_object(tracer, table->metatable);
        if (may_be_weak(vm, table->metatable) && defer_if_weak(vm, table))
            return;
        tracer->strong_metatable = table->metatable;
    }
    if (table->array != vm->empty_array)
        visit_storage(tracer, &table->array->header);
    if (table->header.shape == SHAPE_DICTIONARY) {
        visit_storage(tracer, &table->dictionary->header);
        return;
    }
    const Shape *shape = vm->shapes[table->header.shape];
    size_t count = shape->field_count;
    if (UNLIKELY(table->fields != NULL)) {
        mark_set(table->fields);
        if (count > shape->inline_capacity) {
            visit_values(tracer, table->fields->slots, count - shape->inline_capacity);
            count = shape->inline_capacity;
        }
    }
    visit_values(tracer, table->slots, count);
}

ALWAYS_INLINE void trace_closure(Tracer *tracer, Closure *closure) {
    size_t count = closure->routine->upvalue_count;
    visit_object(tracer, closure->routine);
    for (size_t i = 0; i < count; i++)
        visit_object(tracer, closure->upvalues[i]);
}

static __attribute__((noinline)) void trace_rare(Vm *vm, Object *object) {
    switch ((Kind)object->kind) {
    case KIND_NATIVE: {
        const Native *native = (const Native *)object;
        for (size_t i = 0; i < native->upvalue_count; i++)
            gc_mark(vm, native->upvalues[i]);
        break;
    }
    case KIND_USERDATA:
        gc_mark(vm, value_from_object(((const Userdata *)object)->metatable));
        gc_mark(vm, ((const Userdata *)object)->user_value);
        break;
    case KIND_COROUTINE: coroutine_trace(vm, (Coroutine *)object); break;
    case KIND_ROUTINE: routine_trace(vm, (const Routine *)object); break;
    default: abort(); /* a freed object was reachable: some root or barrier is missing */
    }
}

ALWAYS_INLINE void trace(Tracer *tracer, Object *object) {
    Kind kind = (Kind)object->kind;
    if (kind == KIND_TABLE) {
        trace_table(tracer, (Table *)object);
    } else if (kind == KIND_ARRAY) {
        trace_array(tracer, (Array *)object, 0);
        return;
    } else if (kind == KIND_STRING || kind == KIND_BIG_INTEGER || kind == KIND_FIELDS) {
        return;
    } else if (kind == KIND_DICTIONARY) {
        trace_dictionary(tracer, (Dictionary *)object, 0);
        return;
    } else if (kind == KIND_CELL) {
        visit(tracer, ((const Cell *)object)->value);
    } else if (kind == KIND_CLOSURE) {
        trace_closure(tracer, (Closure *)object);
    } else {
        tracer_store(tracer);
        trace_rare(tracer->vm, object);
        tracer_load(tracer);
    }
    object->barrier |= BARRIER_OLD;
    if (UNLIKELY(object->mark == MARK_AWAITED)) {
        object->mark = 0;
        tracer_store(tracer);
        weak_release_waiters(tracer->vm, object);
        tracer_load(tracer);
    }
}

ALWAYS_INLINE void trace_remainder(Tracer *tracer, Remainder remainder) {
    if (remainder.storage->kind == KIND_ARRAY)
        trace_array(tracer, (Array *)remainder.storage, remainder.first);
    else
        trace_dictionary(tracer, (Dictionary *)remainder.storage, remainder.first);
}

void mark_drain(Vm *vm) {
    Collector *collector = vm->heap.collector;
    Tracer tracer = {.vm = vm};
    tracer_load(&tracer);
    Object *prefetched[PREFETCH_DISTANCE];
    size_t entered = 0, left = 0;
    for (;;) {
        while (tracer.top != tracer.bottom && entered - left < PREFETCH_DISTANCE) {
            Object *object = *--tracer.top;
            __builtin_prefetch(object);
            __builtin_prefetch((const Table *)object + 1);
            prefetched[entered++ % PREFETCH_DISTANCE] = object;
        }
        if (UNLIKELY(tracer.top > tracer.high_water)) {
            tracer_store(&tracer);
            tracer_load(&tracer);
        }
        if (LIKELY(left != entered))
            trace(&tracer, prefetched[left++ % PREFETCH_DISTANCE]);
        else if (collector->remainders.count > 0)
            trace_remainder(&tracer, collector->remainders.items[--collector->remainders.count]);
        else
            break;
    }
    tracer_store(&tracer);
}
