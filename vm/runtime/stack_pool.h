/* The stacks that coroutines run on. Only coroutine.c and the C API include this.
 *
 * A pair is one mapping:    guard | native stack, growing down | value stack, growing up
 * so what a coroutine uses is one stretch around the middle: often a single page, and one memcpy.
 * A coroutine is bound to its pair until it ends. It is either the pair's occupant, or its stretch
 * is in its `copy`. */
#ifndef TVM_VM_RUNTIME_STACK_POOL_H
#define TVM_VM_RUNTIME_STACK_POOL_H

#include "vm/runtime/context_x86_64.h"
#include "vm/runtime/coroutine.h"

typedef struct StackPair {
    Coroutine *occupant;
    char *mapping;
    size_t bound_count;    /* of coroutines, the occupant included */
    Value *values;         /* where the two stacks meet */
    bool is_listed;        /* in the pool's `vacant` */
    ptrdiff_t grown_bytes; /* beyond what it keeps when trimmed; they count as memory in use */
} StackPair;

struct Coroutine {
    Object header;
    uint8_t state;  /* a CoroutineState */
    uint8_t status; /* a Status: how it ended, until it is closed */
    /* Each coroutine counts its own vm->native_depth. This is the sum over its resumers. */
    uint16_t outer_depth;
    int incoming_count;
    const Value *incoming; /* what the switch to it passes, until it has taken them */
    Coroutine *resumer;
    Value value; /* its function until it starts, and its error once it has failed */
    Hook hook;
    struct lua_State *twin; /* NULL until C meets it: see api/state.h */

    StackPair *pair; /* NULL while it has no frames */
    char *copy;
    uint32_t copy_capacity;
    uint32_t copied_native_bytes;
    Context context;     /* unless it is running */
    Execution execution; /* likewise */
};

typedef struct StackPool {
    VECTOR(StackPair *) pairs;
    VECTOR(StackPair *) vacant; /* some may have been occupied since */
    uint32_t next_to_share;
    StackPair main_pair; /* its native stack is the thread's */
    uintptr_t thread_low, thread_bytes;

    /* For a switch between two coroutines of one pair, which cannot be made on that pair. */
    Context mover;
    char *mover_stack;
    Value *staged;
    size_t staged_capacity;

    VECTOR(Coroutine *) coroutines; /* all but the main one, oldest first */
    uint32_t old_coroutines;
    Execution inspected; /* see coroutine_execution */
} StackPool;

/* Makes `main` the running coroutine, on the thread's native stack. */
void stack_pool_open(Vm *vm, Coroutine *main);
void stack_pool_close(Vm *vm);

ALWAYS_INLINE bool stack_is_on_known_thread(const StackPool *pool) {
    return (uintptr_t)__builtin_dwarf_cfa() - pool->thread_low < pool->thread_bytes;
}

/* Makes the calling thread's native stack the main coroutine's, if that runs on another. */
void stack_follow_thread(Vm *vm);

/* Gives a coroutine a pair to occupy, with an empty stack on which it will call `entry`. It keeps
 * its to-be-closed variables. False if there is no memory. */
bool stack_bind(Vm *vm, Coroutine *coroutine, ContextEntry *entry);

/* Drops the coroutine's frames, if it has any. */
void stack_release(Vm *vm, Coroutine *coroutine);

/* Copies out the pair's occupant, if it has one that is not running. False if there is no memory.
 */
bool stack_vacate(Vm *vm, StackPair *pair);

/* Prepares a switch from `from` to vm->running, which is not an occupant. Returns the context to
 * switch to. */
const Context *stack_move_in(Vm *vm, Coroutine *from);

static inline bool stack_is_occupant(const Coroutine *coroutine) {
    return coroutine->pair->occupant == coroutine;
}

/* How many bytes from its addresses the coroutine's value stack is now. */
static inline ptrdiff_t stack_displacement(const Coroutine *coroutine) {
    if (stack_is_occupant(coroutine))
        return 0;
    return coroutine->copy + coroutine->copied_native_bytes - (char *)coroutine->pair->values;
}

/* Notes how far an execution on `pair` has gone, before its `stack_ready` is lowered. */
void stack_note_growth(Vm *vm, StackPair *pair, const Execution *execution);

/* Returns to the system what vacant pairs have grown by, and unused ones whole if it is short
 * of addresses. */
void stack_pool_trim(Vm *vm);

#endif
