/* Finding tvm-jit, wherever tvm or its library was built or installed. */
#ifndef TVM_CLI_WORKER_PATH_H
#define TVM_CLI_WORKER_PATH_H

#include <limits.h>

/* What TVM_JIT names, or else `path`, filled in. If there is no worker, that is where one belongs.
 */
const char *worker_path_find(char path[PATH_MAX]);

#endif
