/* Running Lua from the command line: under protection, with a traceback, and open to Ctrl-C. */
#ifndef TVM_CLI_HOST_H
#define TVM_CLI_HOST_H

#include "vm/vm.h"

typedef struct Host {
    Vm *vm;
    Value handler;      /* adds the traceback; a slot of the main stack keeps it alive */
    const char *prefix; /* of error messages */
} Host;

/* May raise an error. It may also return false with a message in vm->error, which then gets no
 * traceback. What it leaves on the stack is dropped. */
typedef bool HostTask(Vm *vm, void *context);

Host host_new(Vm *vm);

/* False if the task failed, after printing why. */
bool host_run(const Host *host, HostTask *task, void *context);

/* Raw access, for tasks. */
Value host_get_global(Vm *vm, const char *name);
void host_set_global(Vm *vm, const char *name, Value value);

#endif
