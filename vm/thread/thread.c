#include "vm/thread/thread.h"

#include "vm/interpreter/interpreter.h"
#include "vm/library/modules.h"
#include "vm/thread/files.h"
#include "vm/thread/group.h"
#include "vm/thread/message.h"

#include <stdatomic.h>
#include <stdlib.h>

/* What the first thread usually has. */
enum { THREAD_STACK_BYTES = 8 << 20 };

/* The fields of `package` that a thread takes from its parent, so that require finds the same. */
static const char *const inherited_paths[] = {"path", "cpath"};

struct Thread {
    atomic_int references; /* the handle's and the thread's own */

    /* For the start. */
    Member *member;
    Vm *(*open_state)(void *host, uint32_t number);
    void *host;
    bool warnings_on;
    Message *paths, *call;

    /* The outcome is the thread's alone until it has ended. */
    Message *outcome; /* the results or the error; NULL if there was no memory for that */
    bool has_failed;
    char *traceback;
    Report report;

    pthread_mutex_t lock;
    bool has_ended;
    WaitQueue joiners;
};

static void thread_free(Thread *thread) {
    message_free(thread->paths);
    message_free(thread->call);
    message_free(thread->outcome);
    free(thread->traceback);
    pthread_mutex_destroy(&thread->lock);
    free(thread);
}

static void release(const Member *self, Thread *thread) {
    if (--thread->references > 0)
        return;
    group_close_report(self, &thread->report, true);
    thread_free(thread);
}

void thread_release(const Vm *vm, Thread *thread) {
    release(vm->member, thread);
}

static Value package_of(Vm *vm) {
    return library_get(vm, library_registered_table(vm, REGISTRY_LOADED), "package");
}

/* In the new thread. */

static const char *error_text(Vm *vm, Value error) {
    if (value_is_number(error))
        return number_to_string(vm, error)->bytes;
    return value_is(error, KIND_STRING)
               ? value_as_string(error)->bytes
               : string_format(vm, "(error object is a %s value)", value_type_name(vm, error))
                     ->bytes;
}

/* The message handler. The error stays as it is, for join to raise. */
static Value keep_traceback(Vm *vm, Value *arguments, UNUSED int count) {
    Thread *thread = value_as_pointer((Value)value_as_small(native_self(arguments)->upvalues[0]));
    const String *message = string_from_text(vm, error_text(vm, arguments[0]));
    const String *traceback = library_traceback(vm, vm->running, message, 1);
    free(thread->traceback);
    thread->traceback = memory_copy_text(traceback->bytes);
    return arguments[0];
}

static Message *take(Message **place) {
    Message *message = *place;
    *place = NULL;
    return message;
}

static void call_function(Vm *vm, void *context) {
    Thread *thread = context;
    Value *paths = vm->execution.top;
    message_consume(vm, take(&thread->paths));
    for (size_t i = 0; i < COUNT_OF(inherited_paths); i++)
        if (paths[i] != VALUE_NIL)
            library_set(vm, value_as_table(package_of(vm)), inherited_paths[i], paths[i]);

    Value *call = vm->execution.top;
    message_consume(vm, take(&thread->call));
    int count = vm_call_pushing(vm, call[0], call + 1, (int)(vm->execution.top - call) - 1);
    thread->outcome = message_pack(vm, "result", vm->execution.top - count, count);
}

static void call_with_handler(Vm *vm, void *context) {
    Thread *thread = context;
    Value handler =
        *vm_push(vm, library_native(vm, keep_traceback, value_from_small((intptr_t)thread)));
    if (vm_protect(vm, call_function, thread, handler) != STATUS_OK)
        vm_raise(vm, vm->error);
}

static void pack_error(Vm *vm, void *context) {
    Thread *thread = context;
    thread->outcome = message_pack(vm, "error", (Value[]){vm->error}, 1);
}

static void *run_thread(void *context) {
    Thread *thread = context;
    Member *self = thread->member;
    Vm *vm = thread->open_state(thread->host, self->number);
    vm->member = self;
    vm->shares_counters = true;
    vm->warnings_on = thread->warnings_on;
    group_set_state(self, vm);

    thread->has_failed = vm_protect(vm, call_with_handler, thread, VALUE_NIL) != STATUS_OK;
    if (thread->has_failed) {
        /* If the error cannot be copied, the refusal takes its place. */
        if (vm_protect(vm, pack_error, thread, VALUE_NIL) != STATUS_OK)
            vm_protect(vm, pack_error, thread, VALUE_NIL);
        const char *text = thread->traceback ? thread->traceback : vm->memory_message->bytes;
        group_file_report(self, &thread->report, memory_copy_text(text));
    }
    vm_finalize(vm);
    group_set_state(self, NULL);
    vm->member = NULL;
    vm->callbacks.close_thread(vm);

    pthread_mutex_lock(&thread->lock);
    thread->has_ended = true;
    group_wake_all(&thread->joiners);
    pthread_mutex_unlock(&thread->lock);
    release(self, thread);
    group_leave(self);
    return NULL;
}

/* In its parent. */

/* Until its first thread, a state counts with plain additions. */
static void start_sharing(Vm *vm) {
    if (vm->shares_counters)
        return;
    vm->shares_counters = true;
    shared_files_gather(vm);
    routines_share_counters(vm);
}

static void pack_paths(Vm *vm, void *context) {
    Thread *thread = context;
    Value package = package_of(vm);
    Value paths[COUNT_OF(inherited_paths)] = {0};
    for (size_t i = 0; value_is(package, KIND_TABLE) && i < COUNT_OF(paths); i++) {
        Value path = library_get(vm, value_as_table(package), inherited_paths[i]);
        paths[i] = value_is(path, KIND_STRING) ? path : VALUE_NIL;
    }
    thread->paths = message_pack(vm, "path", paths, COUNT_OF(paths));
}

/* Returns why the thread did not start, or NULL. */
static const char *start(Vm *vm, Thread *thread) {
    if (vm_protect(vm, pack_paths, thread, VALUE_NIL) != STATUS_OK)
        return vm->memory_message->bytes;
    thread->member = group_add(vm->member);
    if (!thread->member)
        return "too many are running";
    start_sharing(vm);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t id;
    int error = pthread_create(&id, &attributes, run_thread, thread);
    pthread_attr_destroy(&attributes);
    if (!error)
        return NULL;
    group_leave(thread->member);
    return strerror(error);
}

Thread *thread_spawn(Vm *vm, const Value *values, int count) {
    if (!vm->callbacks.open_thread)
        vm_error(vm, "cannot start a thread: the host has none");
    Message *call = message_pack(vm, count > 1 ? "argument" : "argument #1", values, count);
    Thread *thread = memory_zeroed(1, sizeof *thread);
    *thread = (Thread){.references = 2,
                       .open_state = vm->callbacks.open_thread,
                       .host = vm->host,
                       .warnings_on = vm->warnings_on,
                       .call = call};
    pthread_mutex_init(&thread->lock, NULL);
    const char *obstacle = start(vm, thread);
    if (obstacle) {
        thread_free(thread);
        vm_error(vm, "cannot start a thread: %s", obstacle);
    }
    return thread;
}

int thread_join(Vm *vm, Thread *thread) {
    Wakeup wakeup = WAKEUP_CALLED;
    pthread_mutex_lock(&thread->lock);
    while (!thread->has_ended && wakeup == WAKEUP_CALLED)
        wakeup = group_wait(vm->member, &thread->joiners, &thread->lock);
    bool has_ended = thread->has_ended;
    pthread_mutex_unlock(&thread->lock);
    if (!has_ended)
        group_raise(vm, wakeup);

    group_close_report(vm->member, &thread->report, false);
    if (!thread->outcome)
        vm_raise_memory_error(vm);
    message_unpack(vm, thread->outcome);
    if (thread->has_failed)
        vm_raise(vm, vm->execution.top[-1]);
    return thread->outcome->count;
}
