/* Mapping pairs of stacks, choosing one for a coroutine, and copying coroutines out and in. */
#include "vm/runtime/stack_pool.h"

#include "vm/gc/region.h"
#include "vm/runtime/call.h"
#include "vm/runtime/inspect.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    /* Each pair costs two mappings and a few pages; past this many, coroutines take turns. It is
     * more than can be nested, so a new coroutine need not displace one of its resumers. */
    PAIR_LIMIT = 256,
    /* Where address space is limited, they take turns once they have this part of it. */
    ADDRESS_SPACE_DIVISOR = 8,
    /* Room for NATIVE_DEPTH_LIMIT calls from C, and as much again for compiled code. */
    NATIVE_STACK_BYTES = 4 << 20,
    /* What is left below the hard limit, for the parser, pattern matching and error handling. */
    NATIVE_RESERVE_BYTES = 256 * 1024,
    /* Taken for the thread's stack when it is larger, or unlimited. */
    THREAD_STACK_LIMIT = 64 << 20,
    GUARD_BYTES = 64 * 1024,
    VALUE_STACK_BYTES = (STACK_SLOT_LIMIT + STACK_SPARE_SLOTS) * sizeof(Value),
    /* The stacks meet in the middle of a page, but not all at the same cache sets. */
    MEETING_OFFSET = 1024,
    MEETING_STEP = 64,
    MEETING_POINTS = 12,
    /* A pair keeps this much on each side of the middle when it is trimmed. */
    KEPT_BYTES = 64 * 1024,
    PAIR_BYTES = GUARD_BYTES + NATIVE_STACK_BYTES + VALUE_STACK_BYTES + KEPT_BYTES,
    /* Ready slots above the top: enough for a small function to start with. */
    FIRST_READY_SLOTS = 3 * NATIVE_FREE_SLOTS,
    /* Clearing more than this many slots costs more than finding out which of them need it. */
    CHEAP_TO_CLEAR_SLOTS = 512,
    /* A copy is made again if it has become this many times too large. */
    COPY_SLACK_FACTOR = 4,
    MOVER_STACK_BYTES = 64 * 1024,
};

_Static_assert((int)PAIR_LIMIT > NATIVE_DEPTH_LIMIT, "some pair must be free of resumers");

static char *pair_middle(const StackPair *pair) {
    return pair->mapping + GUARD_BYTES + NATIVE_STACK_BYTES;
}

/* Only the pages that are touched cost memory. */
static bool map_pair(StackPair *pair, size_t number) {
    void *mapping = mmap(NULL, PAIR_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    if (mprotect(mapping, GUARD_BYTES, PROT_NONE) != 0) {
        munmap(mapping, PAIR_BYTES);
        return false;
    }
    *pair = (StackPair){.mapping = mapping};
    pair->values =
        (Value *)(pair_middle(pair) + MEETING_OFFSET + number % MEETING_POINTS * MEETING_STEP);
    return true;
}

static void set_native_limits(Execution *execution, const char *low, size_t bytes) {
    size_t reserve = bytes / 4 < NATIVE_RESERVE_BYTES ? bytes / 4 : (size_t)NATIVE_RESERVE_BYTES;
    execution->native_soft_limit = (uintptr_t)low + bytes / 2;
    execution->native_hard_limit = (uintptr_t)low + reserve;
}

static void start_execution(Execution *execution, Value *values) {
    *execution = (Execution){
        .base = values + FRAME_HEADER,
        .top = values + FRAME_HEADER,
        .stack_start = values,
        .stack_ready = values + FIRST_READY_SLOTS,
        .stack_end = values + STACK_SLOT_LIMIT,
        .to_be_closed = execution->to_be_closed,
    };
    memset(values, 0, FIRST_READY_SLOTS * sizeof *values);
}

/* Returns the lowest address of the calling thread's stack. */
static const char *find_thread_stack(size_t *bytes) {
    struct rlimit limit;
    bool is_limited = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < THREAD_STACK_LIMIT;
    *bytes = is_limited ? limit.rlim_cur : THREAD_STACK_LIMIT;

    /* The program's name is the first thing on the initial thread's stack. To ask the C library
     * about that thread would have it parse /proc. */
    const char *high = (const char *)getauxval(AT_EXECFN);
    const char *here = __builtin_frame_address(0);
    if ((uintptr_t)high - (uintptr_t)here < *bytes)
        return high - *bytes;

    pthread_attr_t attributes;
    void *low = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return here - *bytes;
    pthread_attr_getstack(&attributes, &low, bytes);
    pthread_attr_destroy(&attributes);
    return low;
}

void stack_follow_thread(Vm *vm) {
    StackPool *pool = vm->stack_pool;
    if (stack_is_on_known_thread(pool) || vm->running != vm->main_coroutine)
        return;
    const char *here = __builtin_dwarf_cfa();
    size_t bytes = 0;
    const char *low = find_thread_stack(&bytes);
    if ((uintptr_t)here - (uintptr_t)low >= bytes) {
        /* A host's own fiber, whose size nobody can tell. */
        bytes = NATIVE_RESERVE_BYTES;
        low = here - bytes + 1;
    }
    pool->thread_low = (uintptr_t)low;
    pool->thread_bytes = bytes;
    context_describe(&vm->main_coroutine->context, low, low + bytes);
    set_native_limits(&vm->execution, low, bytes);
}

void stack_pool_open(Vm *vm, Coroutine *main) {
    StackPool *pool = memory_zeroed(1, sizeof *pool);
    vm->stack_pool = pool;
    if (!map_pair(&pool->main_pair, 0))
        vm_raise_memory_error(vm);
    pool->main_pair.occupant = main;
    main->pair = &pool->main_pair;
    start_execution(&vm->execution, pool->main_pair.values);
    stack_follow_thread(vm);
}

void stack_pool_close(Vm *vm) {
    StackPool *pool = vm->stack_pool;
    for (uint32_t i = 0; i < pool->pairs.count; i++) {
        munmap(pool->pairs.items[i]->mapping, PAIR_BYTES);
        free(pool->pairs.items[i]);
    }
    munmap(pool->main_pair.mapping, PAIR_BYTES);
    free(pool->pairs.items);
    free(pool->vacant.items);
    free(pool->mover_stack);
    free(pool->staged);
    free(pool->coroutines.items);
    free(pool);
}

/* Leaving a pair. */

void stack_note_growth(Vm *vm, StackPair *pair, const Execution *execution) {
    /* The native stack only gets deep by recursion, which shows on the value stack too. */
    ptrdiff_t bytes = (char *)execution->stack_ready - (char *)pair->values - KEPT_BYTES;
    if (bytes <= pair->grown_bytes || pair == &vm->stack_pool->main_pair)
        return;
    bytes += bytes / 4; /* or each step of a deep recursion could ask for a collection */
    heap_account_external(vm, bytes - pair->grown_bytes);
    pair->grown_bytes = bytes;
}

static char *native_low(const Coroutine *coroutine) {
    return coroutine->context.stack_pointer - CONTEXT_RED_ZONE;
}

static void leave_pair(StackPool *pool, Coroutine *coroutine) {
    StackPair *pair = coroutine->pair;
    context_forget_frames(native_low(coroutine), (char *)pair->values);
    pair->occupant = NULL;
    if (!pair->is_listed)
        VECTOR_PUSH(pool->vacant, pair);
    pair->is_listed = true;
}

static void trim(Vm *vm, StackPair *pair) {
    madvise(pair->mapping + GUARD_BYTES, NATIVE_STACK_BYTES - KEPT_BYTES, MADV_DONTNEED);
    madvise(pair_middle(pair) + KEPT_BYTES, VALUE_STACK_BYTES, MADV_DONTNEED);
    heap_account_external(vm, -pair->grown_bytes);
    pair->grown_bytes = 0;
}

/* Whether the system could map the pool's pairs, and one more, many times over. */
static bool addresses_are_plentiful(const StackPool *pool) {
    return mapping_is_available(((size_t)pool->pairs.count * ADDRESS_SPACE_DIVISOR + 1) *
                                PAIR_BYTES);
}

void stack_pool_trim(Vm *vm) {
    StackPool *pool = vm->stack_pool;
    bool unmaps = pool->pairs.count > 0 && !addresses_are_plentiful(pool);
    uint32_t kept = pool->vacant.count = 0;
    for (uint32_t i = 0; i < pool->pairs.count; i++) {
        StackPair *pair = pool->pairs.items[i];
        if (pair->grown_bytes && !pair->occupant)
            trim(vm, pair);
        if (unmaps && pair->bound_count == 0) {
            munmap(pair->mapping, PAIR_BYTES);
            free(pair);
            continue;
        }
        pool->pairs.items[kept++] = pair;
        pair->is_listed = !pair->occupant;
        if (pair->is_listed)
            VECTOR_PUSH(pool->vacant, pair);
    }
    pool->pairs.count = kept;
}

static void leave_pair_for_good(Vm *vm, Coroutine *coroutine) {
    stack_note_growth(vm, coroutine->pair, &coroutine->execution);
    leave_pair(vm->stack_pool, coroutine);
    if (coroutine->pair->grown_bytes)
        trim(vm, coroutine->pair);
}

static void replace_copy(Vm *vm, Coroutine *coroutine, char *copy, size_t capacity) {
    heap_account_external(vm, (ptrdiff_t)capacity - (ptrdiff_t)coroutine->copy_capacity);
    free(coroutine->copy);
    coroutine->copy = copy;
    coroutine->copy_capacity = (uint32_t)capacity;
}

void stack_release(Vm *vm, Coroutine *coroutine) {
    if (!coroutine->pair)
        return;
    if (stack_is_occupant(coroutine))
        leave_pair_for_good(vm, coroutine);
    if (coroutine->copy)
        replace_copy(vm, coroutine, NULL, 0);
    coroutine->pair->bound_count--;
    coroutine->pair = NULL;
    coroutine->execution.base = NULL;
}

/* Copying. */

typedef enum Urgency { MAY_FAIL, MUST_SUCCEED } Urgency;

static bool copy_out(Vm *vm, Coroutine *coroutine, Urgency urgency) {
    char *middle = (char *)coroutine->pair->values;
    /* A dead coroutine's values are kept to be inspected; it will never run. */
    bool is_dead = coroutine->state == COROUTINE_DEAD;
    char *low = is_dead ? middle : native_low(coroutine);
    size_t bytes = (size_t)((char *)execution_top(&coroutine->execution) - low);
    if (bytes > coroutine->copy_capacity || bytes * COPY_SLACK_FACTOR < coroutine->copy_capacity) {
        if (urgency == MAY_FAIL && !heap_has_room(vm, bytes))
            return false;
        replace_copy(vm, coroutine, memory_resize(NULL, bytes, 1), bytes);
    }
    context_forget_frames(low, middle);
    memcpy(coroutine->copy, low, bytes);
    coroutine->copied_native_bytes = (uint32_t)(middle - low);
    if (is_dead) {
        leave_pair_for_good(vm, coroutine);
    } else {
        stack_note_growth(vm, coroutine->pair, &coroutine->execution);
        leave_pair(vm->stack_pool, coroutine);
    }
    return true;
}

bool stack_vacate(Vm *vm, StackPair *pair) {
    return !pair->occupant || pair->occupant == vm->running ||
           copy_out(vm, pair->occupant, MAY_FAIL);
}

/* Brings back vm->running, which stopped in a native. */
static void copy_in(Vm *vm) {
    Coroutine *coroutine = vm->running;
    StackPair *pair = coroutine->pair;
    if (pair->occupant)
        copy_out(vm, pair->occupant, MUST_SUCCEED);
    pair->occupant = coroutine;

    Execution *execution = &vm->execution;
    char *low = native_low(coroutine);
    memcpy(low, coroutine->copy, (size_t)((char *)execution->top - low));
    if (execution->stack_ready > execution->top + CHEAP_TO_CLEAR_SLOTS) {
        Value *extent = execution_extent(execution);
        if (extent < execution->stack_ready)
            execution->stack_ready = extent;
    }
    /* What other occupants left above the top is not safe to mark. */
    if (execution->top < execution->stack_ready)
        memset(execution->top, 0,
               (size_t)(execution->stack_ready - execution->top) * sizeof(Value));
    vm_update_call_limit(vm);
}

static _Noreturn void run_mover(Vm *vm) {
    context_entered();
    for (;;) {
        copy_in(vm);
        context_switch(vm, &vm->stack_pool->mover, &vm->running->context);
    }
}

/* Moves what `to` is about to receive off the stack that it will overwrite. */
static void stage_incoming(StackPool *pool, Coroutine *to) {
    size_t count = (size_t)to->incoming_count;
    if (count == 0)
        return;
    if (count > pool->staged_capacity) {
        pool->staged = memory_resize(pool->staged, count, sizeof(Value));
        pool->staged_capacity = count;
    }
    to->incoming = memcpy(pool->staged, to->incoming, count * sizeof(Value));
}

const Context *stack_move_in(Vm *vm, Coroutine *from) {
    StackPool *pool = vm->stack_pool;
    Coroutine *to = vm->running;
    if (to->pair != from->pair) {
        copy_in(vm);
        return &to->context;
    }
    stage_incoming(pool, to);
    if (!pool->mover_stack) {
        pool->mover_stack = memory_zeroed(MOVER_STACK_BYTES, 1);
        context_prepare(&pool->mover, run_mover, pool->mover_stack,
                        pool->mover_stack + MOVER_STACK_BYTES);
    }
    return &pool->mover;
}

/* Choosing a pair. */

/* The one vacated last, which is likely to be in the cache. */
static StackPair *find_vacant(StackPool *pool) {
    while (pool->vacant.count > 0) {
        StackPair *pair = pool->vacant.items[--pool->vacant.count];
        pair->is_listed = false;
        if (!pair->occupant)
            return pair;
    }
    return NULL;
}

static StackPair *add_pair(StackPool *pool) {
    StackPair pair;
    if (pool->pairs.count == PAIR_LIMIT || !mapping_is_available(2 * (size_t)PAIR_BYTES) ||
        !map_pair(&pair, pool->pairs.count))
        return NULL;
    StackPair *added = memory_zeroed(1, sizeof *added);
    *added = pair;
    VECTOR_PUSH(pool->pairs, added);
    return added;
}

/* Takes the pairs in turn, so that coroutines spread evenly over them. Those of resumers cannot be
 * taken, so there may have to be a new one after all. */
static StackPair *share_pair(Vm *vm) {
    StackPool *pool = vm->stack_pool;
    for (uint32_t tries = 0; tries < pool->pairs.count; tries++) {
        StackPair *pair = pool->pairs.items[pool->next_to_share++ % pool->pairs.count];
        if (!pair->occupant->resumer)
            return stack_vacate(vm, pair) ? find_vacant(pool) : NULL;
    }
    return add_pair(pool);
}

bool stack_bind(Vm *vm, Coroutine *coroutine, ContextEntry *entry) {
    StackPair *pair = find_vacant(vm->stack_pool);
    if (!pair && vm->stack_pool->pairs.count < PAIR_LIMIT &&
        addresses_are_plentiful(vm->stack_pool))
        pair = add_pair(vm->stack_pool);
    if (!pair)
        pair = share_pair(vm);
    if (!pair)
        return false;
    pair->occupant = coroutine;
    pair->bound_count++;
    coroutine->pair = pair;
    char *low = pair->mapping + GUARD_BYTES;
    start_execution(&coroutine->execution, pair->values);
    set_native_limits(&coroutine->execution, low, NATIVE_STACK_BYTES);
    context_prepare(&coroutine->context, entry, low, (char *)pair->values);
    return true;
}
