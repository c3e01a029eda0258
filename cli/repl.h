/* The interactive prompt. */
#ifndef TVM_CLI_REPL_H
#define TVM_CLI_REPL_H

#include "cli/host.h"

/* Reads, runs and prints until stdin ends. Errors are printed, and end only their own statement. */
void repl_run(const Host *host);

#endif
