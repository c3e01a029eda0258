/* The totals of --stats. */
#ifndef TVM_CLI_STATISTICS_H
#define TVM_CLI_STATISTICS_H

#include "vm/vm.h"

/* As JSON to `path`, or as a table to stderr if that is NULL. False after saying why it failed. */
bool statistics_write(const Vm *vm, uint64_t samples, const char *path);

#endif
