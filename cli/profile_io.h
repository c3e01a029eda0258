/* Profile files, for a run and for `tvm profile`. Each function returns false after saying why. */
#ifndef TVM_CLI_PROFILE_IO_H
#define TVM_CLI_PROFILE_IO_H

#include "profiler/profile_file.h"

bool profile_io_read(ProfileFile *file, const char *path);

/* Whole or not at all. */
bool profile_io_write(const ProfileFile *file, const char *path);

#endif
