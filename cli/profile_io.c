/* Profile files with tvm's messages and its way of writing outputs. */
#include "cli/profile_io.h"

#include "cli/message.h"
#include "cli/output.h"

bool profile_io_read(ProfileFile *file, const char *path) {
    char error[PROFILE_ERROR_SIZE];
    bool succeeded = profile_file_read(file, path, error);
    if (!succeeded)
        message_error("%s: %s", path, error);
    return succeeded;
}

static void print_profile(FILE *out, const void *file) {
    profile_file_write(file, out);
}

bool profile_io_write(const ProfileFile *file, const char *path) {
    return output_write(path, print_profile, file);
}
