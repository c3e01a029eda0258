/* A run of a script: the state, the compiler and the profiler wired together, and the outputs. */
#ifndef TVM_CLI_RUN_H
#define TVM_CLI_RUN_H

#include "cli/host.h"
#include "cli/options.h"

/* Both return the exit status, and a process calls only one. */

int run_main(int argc, char **argv);

/* Sets everything up as for a script, but calls `body`, which says why if it fails. */
typedef bool RunBody(const Host *host, void *context);
int run_instead(const Options *options, RunBody *body, void *context);

/* For a host that embeds Lua, which may have any number of runs. `options` names no script, and its
 * texts outlive the run. Opening gives NULL after saying why; closing writes the outputs. */
Vm *run_open(const Options *options);
const Options *run_options(const Vm *vm);
void run_close(Vm *vm);

#endif
