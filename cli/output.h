/* Output files, written whole or not at all: a file appears under its name only once it is
 * complete, and an older one survives any failure. Devices and pipes are written in place. */
#ifndef TVM_CLI_OUTPUT_H
#define TVM_CLI_OUTPUT_H

#include "vm/base.h"

#include <stdio.h>

typedef void OutputWriter(FILE *out, const void *context);

/* Each returns false after saying why. */

/* Whether output_write could write `path` now. Leaves nothing behind. */
bool output_check(const char *path);

bool output_write(const char *path, OutputWriter *writer, const void *context);

/* Ends what a subcommand prints on stdout, which `what` names. */
bool output_flush(const char *what);

/* Makes the directory if it is missing, and checks that files can be made in it. */
bool output_prepare_directory(const char *path);

#endif
