/* The totals of --stats. */
#ifndef TVM_CLI_STATISTICS_H
#define TVM_CLI_STATISTICS_H

#include "jit/account/account.h"
#include "vm/vm.h"

#include <jansson.h>

/* Adds one state to the totals of a run, which start as NULL. */
void statistics_add(json_t **totals, const Vm *vm);

/* As JSON to `path`, or as a table to stderr if that is NULL. False after saying why it failed. */
bool statistics_write(json_t *totals, const Account *account, uint64_t samples, const char *path);

#endif
