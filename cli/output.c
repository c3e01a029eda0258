/* Output files are written under a temporary name beside their target, then renamed. */
#include "cli/output.h"

#include "cli/message.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Destination {
    bool in_place;
    char resolved[PATH_MAX];
    const char *target;
    char temporary[PATH_MAX];
} Destination;

static bool is_open_as(const struct stat *file, int descriptor) {
    struct stat stream;
    return fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev &&
           stream.st_ino == file->st_ino;
}

/* False with the cause in errno. */
static bool find_destination(const char *path, Destination *destination) {
    destination->in_place = false;
    destination->target = path;
    struct stat file;
    if (stat(path, &file) == 0) {
        if (S_ISDIR(file.st_mode)) {
            errno = EISDIR;
            return false;
        }
        if (access(path, W_OK) != 0)
            return false;
        /* Replacing the file behind /dev/stdout would lose what the script has printed. */
        destination->in_place = !S_ISREG(file.st_mode) || is_open_as(&file, STDOUT_FILENO) ||
                                is_open_as(&file, STDERR_FILENO);
        /* Renaming onto a symbolic link would replace the link. */
        if (realpath(path, destination->resolved))
            destination->target = destination->resolved;
    }
    int length = snprintf(destination->temporary, sizeof destination->temporary, "%s.%d.part",
                          destination->target, (int)getpid());
    errno = ENAMETOOLONG;
    return length < (int)sizeof destination->temporary;
}

static bool cannot_write(const char *path) {
    message_error("cannot write %s: %s", path, strerror(errno));
    return false;
}

bool output_check(const char *path) {
    Destination destination;
    if (!find_destination(path, &destination))
        return cannot_write(path);
    if (destination.in_place)
        return true;
    FILE *trial = fopen(destination.temporary, "wx");
    if (!trial)
        return cannot_write(path);
    fclose(trial);
    unlink(destination.temporary);
    return true;
}

static bool write_and_close(FILE *out, OutputWriter *writer, const void *context) {
    writer(out, context);
    bool failed = ferror(out);
    return fclose(out) == 0 && !failed;
}

static bool write_and_rename(const Destination *destination, OutputWriter *writer,
                             const void *context) {
    FILE *out = fopen(destination->temporary, "wx");
    if (!out)
        return false;
    if (write_and_close(out, writer, context) &&
        rename(destination->temporary, destination->target) == 0)
        return true;
    int cause = errno;
    unlink(destination->temporary);
    errno = cause;
    return false;
}

bool output_write(const char *path, OutputWriter *writer, const void *context) {
    Destination destination;
    if (!find_destination(path, &destination))
        return cannot_write(path);
    if (destination.in_place) {
        fflush(stdout);
        FILE *out = fopen(path, "a");
        return (out && write_and_close(out, writer, context)) || cannot_write(path);
    }
    /* A signal now would leave the temporary file behind, so it waits. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &previous);
    bool written = write_and_rename(&destination, writer, context) || cannot_write(path);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return written;
}

bool output_flush(const char *what) {
    return fflush(stdout) == 0 || cannot_write(what);
}

bool output_prepare_directory(const char *path) {
    struct stat directory;
    if ((mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST) || stat(path, &directory) != 0)
        return cannot_write(path);
    errno = ENOTDIR;
    return (S_ISDIR(directory.st_mode) && access(path, W_OK | X_OK) == 0) || cannot_write(path);
}
