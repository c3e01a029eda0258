/* Protected tasks, and how their errors reach the user: see host.h. */
#include "cli/host.h"

#include "vm/library/library.h"
#include "vm/object/class.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"
#include "vm/runtime/operators.h"

#include <signal.h>

/* A signal handler has no argument through which to find its state. */
static Vm *volatile interruptible;

static void request_interrupt(int signal_number) {
    (void)signal_number;
    vm_request(interruptible, REQUEST_INTERRUPT);
}

static Value add_traceback(Vm *vm, Value *arguments, int count) {
    (void)count;
    Value error = arguments[0];
    String *message = NULL;
    if (value_is(error, KIND_STRING)) {
        message = string_from_text(vm, value_as_string(error)->bytes); /* up to a zero byte */
    } else if (value_is_number(error)) {
        message = number_to_string(vm, error);
    } else {
        Value describe = value_metamethod(vm, error, META_TOSTRING);
        Value text = describe == VALUE_NIL ? VALUE_NIL : vm_call(vm, describe, &error, 1);
        if (value_is(text, KIND_STRING))
            return text;
        message =
            string_format(vm, "(error object is a %s value)", kind_type_name(value_kind(error)));
    }
    arguments[0] = value_from_object(message);
    return value_from_object(library_traceback(vm, vm->running, message, 1));
}

Host host_new(Vm *vm) {
    Value handler = value_from_object(native_new(vm, add_traceback, 0));
    vm_push(vm, handler);
    return (Host){.vm = vm, .handler = handler, .prefix = "tvm: "};
}

typedef struct Attempt {
    HostTask *task;
    void *context;
    bool succeeded;
} Attempt;

/* The native's one upvalue is the attempt's address, until it is called. A script that gets hold of
 * the native later finds it spent. */
static Value perform_task(Vm *vm, Value *arguments, int count) {
    (void)count;
    Value address = native_self(arguments)->upvalues[0];
    native_self(arguments)->upvalues[0] = VALUE_NIL;
    if (address != VALUE_NIL) {
        Attempt *attempt = (Attempt *)value_as_small(address);
        attempt->succeeded = attempt->task(vm, attempt->context);
    }
    return VALUE_NIL;
}

/* As in lua5.4, a native lies below the script, which scripts that count levels rely on. */
static void attempt_task(Vm *vm, void *attempt) {
    Native *native = native_new(vm, perform_task, 1);
    native->upvalues[0] = value_from_small((intptr_t)attempt);
    vm_call(vm, value_from_object(native), NULL, 0);
}

static void print_error(const Host *host) {
    Value error = host->vm->error;
    fflush(stdout);
    fprintf(stderr, "%s%s\n", host->prefix,
            value_is(error, KIND_STRING) ? value_as_string(error)->bytes
                                         : "(error object is not a string)");
}

bool host_run(const Host *host, HostTask *task, void *context) {
    Vm *vm = host->vm;
    Value *top = vm->execution.top;

    /* One shot: a second Ctrl-C ends a script that catches the first or never polls. */
    struct sigaction action = {.sa_handler = request_interrupt, .sa_flags = SA_RESETHAND};
    struct sigaction previous;
    interruptible = vm;
    sigaction(SIGINT, &action, &previous);
    Attempt attempt = {.task = task, .context = context};
    vm_protect(vm, attempt_task, &attempt, host->handler);
    sigaction(SIGINT, &previous, NULL);
    /* An interrupt that came too late for this task is not meant for the next. */
    vm->requests &= ~(uint32_t)REQUEST_INTERRUPT;
    vm_update_call_limit(vm);

    vm->execution.top = top;
    if (!attempt.succeeded)
        print_error(host);
    return attempt.succeeded;
}

Value host_get_global(Vm *vm, const char *name) {
    return table_get(vm, vm->globals, value_from_object(string_from_text(vm, name)));
}

void host_set_global(Vm *vm, const char *name, Value value) {
    table_set(vm, vm->globals, value_from_object(string_from_text(vm, name)), value);
}
