/* --dump=bytecode. The compiler dumps its own stages. */
#ifndef TVM_CLI_DUMP_H
#define TVM_CLI_DUMP_H

#include "vm/bytecode/prototype.h"

/* Lists every function of the `number`th chunk loaded: to a file in `directory`, or to stderr if
 * that is NULL. False after saying why it failed. */
bool dump_bytecode(const Prototype *main, unsigned number, const char *directory);

#endif
