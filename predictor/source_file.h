/* Compiles a Lua file without running it, exactly as a run would load it. */
#ifndef TVM_PREDICTOR_SOURCE_FILE_H
#define TVM_PREDICTOR_SOURCE_FILE_H

#include "vm/bytecode/prototype.h"

/* The main function, with one reference. On failure returns NULL and sets `*error` to a message
 * that names the file, for the caller to free. Only a regular file will do: the path may come from
 * a profile, and a listing reads the file again. */
Prototype *source_file_compile(const char *path, char **error);

#endif
