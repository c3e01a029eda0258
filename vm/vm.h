/* One Lua state. Everything mutable in vm/ hangs off a Vm, so that states can run side by side. */
#ifndef TVM_VM_VM_H
#define TVM_VM_VM_H

#include "vm/gc/heap.h"
#include "vm/object/function.h"
#include "vm/object/metamethod.h"
#include "vm/object/table.h"

/* Where a frame stands, or where its callee returns to: see frame.h. */
typedef uint64_t Link;

/* What differs from one coroutine to the next. The running one's is in its Vm. */
typedef struct Execution {
    /* The innermost frame, valid whenever the runtime or a native is running. */
    Value *base;
    Link position;   /* zero in a native */
    Value *top;      /* the first free slot, in a native */
    Value *open_top; /* the same in a Lua function while it holds open values; otherwise NULL */

    /* A stack's addresses never change. Below `stack_ready` every slot holds a value that is safe
     * to mark, however stale; stack_extend moves it up to `stack_end`. */
    Value *stack_start, *stack_ready, *stack_end;

    /* Below the first address of the native stack, compiled code is not entered and the
     * interpreter takes over; below the second, a call from C is an error. */
    uintptr_t native_soft_limit, native_hard_limit;

    int yield_barriers;            /* natives on the stack that cannot be yielded across */
    struct Protection *protection; /* the innermost vm_protect */
    VECTOR(Value) to_be_closed;    /* innermost last */
} Execution;

/* Reasons for a poll. */
typedef enum Request {
    REQUEST_COLLECTION = 1,
    REQUEST_FINALIZERS = 2,
    REQUEST_INTERRUPT = 4,
    REQUEST_STOP = 8,   /* another thread is ending the process */
    REQUEST_HOOKS = 16, /* see lua_sethook */
} Request;

typedef enum Counting { COUNTING_OFF, COUNTING_EXACT, COUNTING_DECIMATED } Counting;

#define WHOLE_FUNCTION UINT32_MAX

/* How vm/ reaches the layers above it. Any may be NULL. None may run Lua code or collect. */
typedef struct VmCallbacks {
    /* A countdown ran out: the routine's own at a call (`header` is WHOLE_FUNCTION), or that of the
     * loop whose first instruction is `header`. Returns the next countdown. */
    int32_t (*hot)(Vm *vm, Routine *routine, uint32_t header);
    /* Tier 1 has taken so many samples: see Decimation.next_review. */
    void (*review)(Vm *vm);
    /* Something that compiled code may have assumed has changed. `execution` stands at the cause.
     */
    void (*assumption_broken)(Vm *vm);
    /* Marking is over: whatever is unmarked is about to be freed. */
    void (*marked)(Vm *vm, bool full);
    void (*routine_freed)(Vm *vm, Routine *routine);
    /* A chunk was compiled; `main` is its main function. `text` is NULL if it was binary. */
    void (*chunk_loaded)(Vm *vm, Prototype *main, const char *text, size_t length);
    /* The script ends the process with os.exit. */
    void (*exiting)(Vm *vm);
    /* Both run on a thread that a script has spawned: one makes its state, the other frees it. */
    Vm *(*open_thread)(void *host, uint32_t number);
    void (*close_thread)(Vm *vm);
} VmCallbacks;

enum { LOOKUP_CACHE_SIZE = 1024, FAMILIAR_BITS = 11 };

/* What a key means for a shape and class: see access.h. */
typedef struct Lookup {
    const String *key;
    uint32_t layout;
    int32_t location;
    Value inherited;
} Lookup;

struct Vm {
    /* A call whose frame would pass this takes the slow path. It is execution.stack_ready, or NULL
     * while there are requests or a hook, so that one comparison serves all. */
    Value *volatile call_limit;
    volatile uint32_t requests;
    uint32_t native_depth; /* nested calls from C, across coroutines */
    int64_t result_count;  /* goes with VALUE_MULTIPLE, and counts open values */
    Execution execution;
    Heap heap;
    uint8_t hook_events; /* what the running coroutine's hook is told now: see hook.h */
    uint32_t hook_count; /* of coroutines that have a hook */

    Array *empty_array;
    Value absent;            /* always nil: where compiled code finds a key that is not there */
    const Shape **shapes;    /* by ShapeId */
    LayoutName *shape_names; /* by ShapeId */
    LayoutName *class_names; /* by ClassId */
    uint64_t hash_seed;
    struct ShapeTable *shape_table;
    struct ClassTable *class_table;
    struct StringTable *string_table;
    struct RoutineTable *routine_table;
    struct StackPool *stack_pool;

    /* Tiers. */
    Counting counting;    /* what tier 1 does */
    bool audits_branches; /* exact counts in every tier: see audit.h */
    bool audits_outcomes; /* those of types and callees too */
    bool audits_flow;     /* and those that coverage needs */
    bool shares_counters; /* with other threads: see counter.h */
    struct Decimation {
        uint64_t ratio;
        uint64_t exact_events;        /* of each counter, before it is decimated */
        uint64_t generator, thinning; /* both are random states */
        uint64_t next_review;         /* the value of `samples` at which callbacks.review is due */
        void *reviewer;               /* that callback's own state */
    } decimation;
    uint64_t samples;          /* updates of decimated counters */
    int64_t guards_to_failure; /* compiled code counts it down, unless it starts at zero */
    const struct AuditSite *audited_already;
    VmCallbacks callbacks;
    void *compiler; /* the callbacks' own state */
    void *host;
    struct Member *member; /* NULL until the state has to do with threads: see thread/group.h */

    bool warnings_on;
    /* Sandboxes remove it again and again, so after the first time code does not assume it. */
    bool has_lost_string_metatable;
    bool collates; /* os.setlocale has chosen an order of strings other than that of their bytes */

    /* Roots. */
    Coroutine *running, *main_coroutine;
    Table *globals, *registry;
    Value error; /* the value being raised */
    String *memory_message;
    Table *kind_metatables[KIND_COUNT]; /* of the kinds whose values have none of their own */
    String *kind_names[KIND_COUNT];     /* what type() returns */
    String *metamethod_names[META_COUNT];
    String *byte_strings[UINT8_MAX + 1]; /* every string of length 1 */
    Native *builtins[BUILTIN_COUNT];

    Lookup lookups[LOOKUP_CACHE_SIZE];     /* weak: emptied by every collection */
    uint64_t familiar[1 << FAMILIAR_BITS]; /* see vm/interpreter/record.h */
};

/* A state with empty globals, that only interprets. library_open fills the globals. */
Vm *vm_new(void);

/* Closes pending to-be-closed variables and runs all finalizers. */
void vm_finalize(Vm *vm);
void vm_free(Vm *vm);

/* Asks for a poll at the next call or back edge. Safe in a signal handler. */
static inline void vm_request(Vm *vm, Request request) {
    __atomic_fetch_or(&vm->requests, request, __ATOMIC_RELAXED);
    vm->call_limit = NULL;
}

/* Brings call_limit in step with execution.stack_ready, the requests and the hook. */
static inline void vm_update_call_limit(Vm *vm) {
    vm->call_limit = vm->execution.stack_ready;
    if (vm->requests | vm->hook_events)
        vm->call_limit = NULL;
}

/* Withdraws a request; returns whether it was made. */
bool vm_take_request(Vm *vm, Request request);

/* Serves the requests. It may collect, run finalizers and raise an error. */
void vm_poll(Vm *vm);

/* Makes tier 1 record one event in `ratio`, at gaps drawn from `seed`. */
void vm_set_sampling(Vm *vm, uint32_t ratio, uint64_t seed);
void vm_change_ratio(Vm *vm, uint32_t ratio);

/* Prints "Lua warning: ..." if warnings are on. */
void vm_warn(Vm *vm, const char *message);

#endif
