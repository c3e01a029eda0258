/* The page of --log=FILE.html and of `tvm compare --html`. */
#ifndef TVM_CLI_LOG_PAGE_H
#define TVM_CLI_LOG_PAGE_H

#include "profiler/comparison.h"

/* `names` are those of the logs. False after saying why it failed. */
bool log_page_write(const char *path, const Comparison *comparison, const char *const *names);

#endif
