/* What `lua` does with its command line: `arg`, LUA_INIT, -e and -l, the script, then the REPL. */
#ifndef TVM_CLI_SCRIPT_H
#define TVM_CLI_SCRIPT_H

#include "cli/host.h"
#include "cli/options.h"

/* Stops at the first error, prints it and returns false. */
bool script_run(const Host *host, Options *options);

#endif
