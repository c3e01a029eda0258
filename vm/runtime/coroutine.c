/* The life of a coroutine: starting, switching, ending, closing, and being collected.
 *
 * The running coroutine's Execution is in the Vm, and a switch exchanges it. The values that a
 * switch passes stay where the sender has them, and the receiver copies them before anything else
 * happens. The running coroutine and its resumers are roots; any other is remembered when it stops,
 * since its stack has changed without barriers. */
#include "vm/api/native.h"
#include "vm/api/state.h"
#include "vm/gc/collector.h"
#include "vm/runtime/audit.h"
#include "vm/runtime/call.h"
#include "vm/runtime/inspect.h"
#include "vm/runtime/stack_pool.h"

#include <stdlib.h>

static Coroutine *allocate_coroutine(Vm *vm, CoroutineState state, Value function) {
    Coroutine *coroutine = gc_allocate(vm, KIND_COROUTINE, sizeof *coroutine);
    *coroutine = (Coroutine){.header = coroutine->header, .state = state, .value = function};
    return coroutine;
}

Coroutine *coroutine_new(Vm *vm, Value function) {
    Coroutine *coroutine = allocate_coroutine(vm, COROUTINE_SUSPENDED, function);
    VECTOR_PUSH(vm->stack_pool->coroutines, coroutine);
    /* As in lua5.4, a script cannot get away from its host's hook this way. */
    const Hook *hook = &vm->running->hook;
    if (UNLIKELY(api_is_hook(hook->function)))
        hook_set(vm, coroutine, hook->function, hook->events, hook->count);
    return coroutine;
}

/* C may use a coroutine again after it has ended, and its hook then counts again. */
static bool give_stack(Vm *vm, Coroutine *coroutine, ContextEntry *entry) {
    const Hook *hook = &coroutine->hook;
    if (UNLIKELY(hook->events && !hook->is_counted))
        hook_set(vm, coroutine, hook->function, hook->events, hook->count);
    return stack_bind(vm, coroutine, entry);
}

static void release(Vm *vm, Coroutine *coroutine) {
    stack_release(vm, coroutine);
    hook_release(vm, &coroutine->hook);
    if (coroutine->execution.to_be_closed.items) {
        free(coroutine->execution.to_be_closed.items);
        coroutine->execution = (Execution){0};
    }
}

static const Execution *execution_of(Vm *vm, Coroutine *coroutine) {
    if (coroutine == vm->running)
        return &vm->execution;
    if (!coroutine->pair || stack_is_occupant(coroutine))
        return &coroutine->execution;
    /* Frames are linked by distances, so they can be walked in the copy. */
    Execution *view = &vm->stack_pool->inspected;
    const Execution *real = &coroutine->execution;
    Value *start = (Value *)(coroutine->copy + coroutine->copied_native_bytes);
    *view = (Execution){.base = start + (real->base - real->stack_start),
                        .position = real->position,
                        .top = start + (real->top - real->stack_start),
                        .stack_start = start};
    return view;
}

/* Tells the audit that the coroutine will not go on. One that failed has done so already. */
static void abandon(Vm *vm, Coroutine *coroutine) {
    if (vm->audits_flow && coroutine->pair && coroutine->state != COROUTINE_DEAD)
        audit_abandon(execution_of(vm, coroutine), NULL);
}

void coroutines_open(Vm *vm) {
    vm->running = vm->main_coroutine = allocate_coroutine(vm, COROUTINE_RUNNING, VALUE_NIL);
    stack_pool_open(vm, vm->main_coroutine);
    vm_update_call_limit(vm);
}

void coroutines_close(Vm *vm) {
    StackPool *pool = vm->stack_pool;
    vm->running->execution = vm->execution;
    free(vm->main_coroutine->execution.to_be_closed.items);
    for (uint32_t i = 0; i < pool->coroutines.count; i++) {
        release(vm, pool->coroutines.items[i]);
        api_state_free(pool->coroutines.items[i]->twin);
    }
    api_state_free(vm->main_coroutine->twin);
    stack_pool_close(vm);
}

CoroutineState coroutine_state(const Vm *vm, const Coroutine *coroutine) {
    (void)vm;
    return api_holds_body(coroutine) ? COROUTINE_SUSPENDED : (CoroutineState)coroutine->state;
}

bool coroutine_can_yield(const Vm *vm, const Coroutine *coroutine) {
    if (coroutine == vm->main_coroutine)
        return false;
    const Execution *execution = coroutine == vm->running ? &vm->execution : &coroutine->execution;
    return execution->yield_barriers == 0 || coroutine->state == COROUTINE_DEAD;
}

void coroutine_note_stack_growth(Vm *vm) {
    stack_note_growth(vm, vm->running->pair, &vm->execution);
}

void coroutine_check_stack_growth(Vm *vm) {
    if (vm->running->pair->grown_bytes)
        heap_require_room(vm, 0);
}

/* Switching. */

/* The first fields have just been stored, and a wider load of them would have to wait. */
ALWAYS_INLINE void copy_execution(Execution *to, const Execution *from) {
    to->base = from->base;
    to->position = from->position;
    to->top = from->top;
    to->open_top = from->open_top;
    memcpy(&to->stack_start, &from->stack_start, sizeof *to - offsetof(Execution, stack_start));
}

/* Returns when `from` runs again. */
ALWAYS_INLINE void transfer(Vm *vm, Coroutine *from, Coroutine *to, const Value *values,
                            int count) {
    uint32_t native_depth = vm->native_depth;
    to->incoming = values;
    to->incoming_count = count;
    to->state = COROUTINE_RUNNING;
    copy_execution(&from->execution, &vm->execution);
    copy_execution(&vm->execution, &to->execution);
    vm->running = to;
    api_note_switch(from, to);
    vm->hook_events = to->hook.active_events;
    vm_update_call_limit(vm);
    context_switch(vm, &from->context,
                   LIKELY(stack_is_occupant(to)) ? &to->context : stack_move_in(vm, from));
    vm->native_depth = native_depth;
}

ALWAYS_INLINE void enter(Vm *vm, Coroutine *coroutine, const Value *values, int count) {
    Coroutine *self = vm->running;
    self->state = COROUTINE_NORMAL;
    coroutine->resumer = self;
    coroutine->outer_depth = (uint16_t)(self->outer_depth + vm->native_depth);
    transfer(vm, self, coroutine, values, count);
}

ALWAYS_INLINE void leave(Vm *vm, CoroutineState state, const Value *values, int count) {
    Coroutine *self = vm->running;
    Coroutine *resumer = self->resumer;
    self->state = state;
    self->resumer = NULL;
    if (UNLIKELY(self->header.barrier & BARRIER_OLD))
        gc_remember(vm, &self->header);
    transfer(vm, self, resumer, values, count);
}

/* Pushes what the running coroutine was passed. False if there is no room. */
ALWAYS_INLINE bool receive(Vm *vm) {
    const Value *values = vm->running->incoming;
    int count = vm->running->incoming_count;
    Value *top = vm->execution.top;
    if (UNLIKELY(top + count + NATIVE_FREE_SLOTS > vm->execution.stack_ready) &&
        !vm_reserve(vm, (size_t)count))
        return false;
    for (int i = 0; i < count; i++)
        top[i] = values[i];
    vm->execution.top = top + count;
    return true;
}

/* The bodies. */

static _Noreturn void end(Vm *vm, Status status, int result_count) {
    vm->running->status = status;
    vm->running->value = status == STATUS_OK ? VALUE_NIL : vm->error;
    leave(vm, COROUTINE_DEAD, vm->execution.stack_start + FRAME_HEADER, result_count);
    abort();
}

static void call_function(Vm *vm, void *result_count) {
    Coroutine *self = vm->running;
    Value function = self->value;
    self->value = VALUE_NIL;
    *(int *)result_count = vm_call_pushing(vm, function, self->incoming, self->incoming_count);
}

static _Noreturn void run_function(Vm *vm) {
    context_entered();
    vm->native_depth = 0;
    int result_count = 0;
    Status status = vm_catch(vm, call_function, &result_count);
    end(vm, status, result_count);
}

static _Noreturn void run_call(Vm *vm) {
    context_entered();
    vm->native_depth = 0;
    coroutine_forbid_yield(vm, 1);
    int result_count = 0;
    Status status = vm_protect(vm, call_function, &result_count, vm->running->incoming[-2]);
    end(vm, status, result_count);
}

static _Noreturn void run_closing(Vm *vm) {
    context_entered();
    vm->native_depth = 0;
    coroutine_forbid_yield(vm, 1);
    vm->error = vm->running->value;
    end(vm, close_down_to(vm, 0, (Status)vm->running->status, VALUE_NIL), 0);
}

/* Resuming, yielding and closing. */

static __attribute__((cold)) int refuse(Vm *vm, const char *reason) {
    vm->error = value_from_object(string_from_text(vm, reason));
    return -1;
}

static bool is_nested_too_deeply(const Vm *vm) {
    return vm->running->outer_depth + vm->native_depth >= NATIVE_DEPTH_LIMIT;
}

/* Why a resume must fail, or NULL. */
ALWAYS_INLINE const char *obstacle_to_resuming(const Vm *vm, const Coroutine *coroutine,
                                               int count) {
    if (UNLIKELY(coroutine->state != COROUTINE_SUSPENDED))
        return coroutine->state == COROUTINE_DEAD ? "cannot resume dead coroutine"
                                                  : "cannot resume non-suspended coroutine";
    if (UNLIKELY(is_nested_too_deeply(vm)))
        return "C stack overflow";
    const Execution *execution = &coroutine->execution;
    ptrdiff_t room = coroutine->pair ? execution->stack_end - execution->top : STACK_SLOT_LIMIT;
    return UNLIKELY(count + NATIVE_FREE_SLOTS > room) ? "too many arguments to resume" : NULL;
}

/* What the resumer does for a coroutine that has just ended. */
static __attribute__((noinline)) int take_outcome(Vm *vm, Coroutine *coroutine) {
    if (coroutine->status != STATUS_OK) {
        /* Its frames are kept; without memory for a copy, they stay where they are. */
        if (stack_is_occupant(coroutine))
            stack_vacate(vm, coroutine->pair);
        vm->error = coroutine->value;
        return -1;
    }
    bool received = receive(vm);
    release(vm, coroutine);
    return received ? vm->running->incoming_count : refuse(vm, "too many results to resume");
}

ALWAYS_INLINE int resume(Vm *vm, Coroutine *coroutine, const Value *arguments, int count) {
    if (UNLIKELY(coroutine->state == COROUTINE_DEAD) && api_holds_body(coroutine))
        api_take_body(vm, coroutine);
    const char *obstacle = obstacle_to_resuming(vm, coroutine, count);
    if (obstacle)
        return refuse(vm, obstacle);
    if (UNLIKELY(!coroutine->pair || !stack_is_occupant(coroutine)) &&
        !(coroutine->pair ? stack_vacate(vm, coroutine->pair)
                          : give_stack(vm, coroutine, run_function)))
        vm_raise_memory_error(vm);

    enter(vm, coroutine, arguments, count);

    if (UNLIKELY(coroutine->state == COROUTINE_DEAD))
        return take_outcome(vm, coroutine);
    return LIKELY(receive(vm)) ? vm->running->incoming_count
                               : refuse(vm, "too many results to resume");
}

ALWAYS_INLINE int yield(Vm *vm, const Value *values, int count) {
    if (UNLIKELY(!vm->running->resumer))
        vm_operation_error(vm, "attempt to yield from outside a coroutine");
    if (UNLIKELY(vm->execution.yield_barriers != 0))
        vm_operation_error(vm, "attempt to yield across a C-call boundary");
    leave(vm, COROUTINE_SUSPENDED, values, count);
    receive(vm); /* the resumer saw that there is room */
    return vm->running->incoming_count;
}

int coroutine_resume(Vm *vm, Coroutine *coroutine, const Value *arguments, int count) {
    return resume(vm, coroutine, arguments, count);
}

Value coroutine_resume_then(Vm *vm, Coroutine *coroutine, const Value *arguments, int count,
                            SwitchFinish *finish) {
    return finish(vm, resume(vm, coroutine, arguments, count));
}

int coroutine_yield(Vm *vm, const Value *values, int count) {
    return yield(vm, values, count);
}

Value coroutine_yield_then(Vm *vm, const Value *values, int count, SwitchFinish *finish) {
    return finish(vm, yield(vm, values, count));
}

int coroutine_call(Vm *vm, Coroutine *coroutine, const Value *call, int count) {
    if (is_nested_too_deeply(vm))
        return refuse(vm, "C stack overflow");
    if (!give_stack(vm, coroutine, run_call))
        vm_raise_memory_error(vm);
    coroutine->value = call[1];
    enter(vm, coroutine, call + 2, count);
    if (coroutine->status == STATUS_OK)
        return take_outcome(vm, coroutine);
    release(vm, coroutine);
    vm->error = coroutine->value;
    coroutine->status = STATUS_OK;
    coroutine->value = VALUE_NIL;
    return -1;
}

Status coroutine_close(Vm *vm, Coroutine *coroutine) {
    if (coroutine->execution.to_be_closed.count > 0) {
        if (is_nested_too_deeply(vm)) {
            refuse(vm, "C stack overflow");
            return STATUS_ERROR;
        }
        abandon(vm, coroutine);
        /* The variables are not on the stack, so they can be closed on an empty one. */
        stack_release(vm, coroutine);
        coroutine->state = COROUTINE_DEAD;
        if (!give_stack(vm, coroutine, run_closing)) {
            release(vm, coroutine);
            vm_raise_memory_error(vm);
        }
        enter(vm, coroutine, NULL, 0);
    }
    abandon(vm, coroutine);
    release(vm, coroutine);
    Status status = (Status)coroutine->status;
    if (status != STATUS_OK)
        vm->error = coroutine->value;
    coroutine->state = COROUTINE_DEAD;
    coroutine->status = STATUS_OK;
    coroutine->value = VALUE_NIL;
    if (coroutine->twin)
        api_note_closed(coroutine->twin);
    return status;
}

void coroutine_close_main(Vm *vm) {
    if (vm->running != vm->main_coroutine) {
        __auto_type own = vm->execution.to_be_closed;
        vm->execution.to_be_closed = vm->main_coroutine->execution.to_be_closed;
        vm->main_coroutine->execution.to_be_closed = own;
        coroutine_forbid_yield(vm, 1);
    }
    close_down_to(vm, 0, STATUS_OK, VALUE_NIL);
}

/* Inspection and collection. */

Hook *coroutine_hook(Coroutine *coroutine) {
    return &coroutine->hook;
}

const Execution *coroutine_execution(Vm *vm, Coroutine *coroutine) {
    if (coroutine != vm->running)
        gc_remember(vm, &coroutine->header); /* the caller may set a local */
    return execution_of(vm, coroutine);
}

void coroutines_abandon(Vm *vm) {
    abandon(vm, vm->main_coroutine);
    for (uint32_t i = 0; i < vm->stack_pool->coroutines.count; i++)
        abandon(vm, vm->stack_pool->coroutines.items[i]);
}

static void trace_frames(Vm *vm, Coroutine *coroutine) {
    if (!coroutine->pair)
        return;
    Execution *execution = coroutine == vm->running ? &vm->execution : &coroutine->execution;
    stack_note_growth(vm, coroutine->pair, execution);
    execution_trace(vm, execution, stack_displacement(coroutine));
}

void coroutines_trace_active(Vm *vm) {
    if (vm->main_coroutine->twin)
        api_trace_unapplied_hooks(vm);
    for (Coroutine *active = vm->running; active; active = active->resumer) {
        gc_mark(vm, value_from_object(active));
        trace_frames(vm, active);
    }
}

void coroutine_trace(Vm *vm, Coroutine *coroutine) {
    gc_mark(vm, coroutine->value);
    gc_mark(vm, coroutine->hook.function);
    if (coroutine->twin)
        api_state_trace(coroutine->twin);
    if (coroutine->state == COROUTINE_SUSPENDED || coroutine->state == COROUTINE_DEAD)
        trace_frames(vm, coroutine);
}

void coroutines_sweep(Vm *vm, bool full) {
    StackPool *pool = vm->stack_pool;
    uint32_t kept = full ? 0 : pool->old_coroutines;
    for (uint32_t i = kept; i < pool->coroutines.count; i++) {
        Coroutine *coroutine = pool->coroutines.items[i];
        if (gc_is_marked(vm, &coroutine->header)) {
            pool->coroutines.items[kept++] = coroutine;
        } else {
            abandon(vm, coroutine);
            release(vm, coroutine);
            api_state_free(coroutine->twin);
        }
    }
    pool->old_coroutines = pool->coroutines.count = kept;
    if (full)
        stack_pool_trim(vm);
}
