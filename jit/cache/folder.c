#include "jit/cache/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A file's name is its key in hexadecimal and this; a temporary one has more after it. */
#define SUFFIX ".tvmcode"

enum {
    KEY_DIGITS = 16,
    NAME_SIZE = 64,
    /* A temporary file this old was left by a run that was killed. */
    ABANDONED_SECONDS = 600,
};

static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static void make_folders(const char *folder) {
    char *path = memory_copy_text(folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    free(path);
}

/* The open folder, or -1 with the reason in errno: EPERM if it is not private. */
static int open_folder(const char *folder, bool creates) {
    int directory = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0 && errno == ENOENT && creates) {
        make_folders(folder);
        if (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST)
            directory = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    struct stat status;
    if (directory < 0 || (fstat(directory, &status) == 0 && is_private(&status)))
        return directory;
    close(directory);
    errno = EPERM;
    return -1;
}

const char *folder_obstacle(const char *folder, bool creates) {
    int directory = open_folder(folder, creates);
    if (directory >= 0)
        close(directory);
    if (directory >= 0 || (errno == ENOENT && !creates))
        return NULL;
    return errno == EPERM ? "another user owns it or can write to it" : strerror(errno);
}

static void name_entry(uint64_t key, char name[NAME_SIZE]) {
    snprintf(name, NAME_SIZE, "%016" PRIx64 SUFFIX, key);
}

/* A file ends with this. The key is in it, so one entry cannot pass for another. */
static XXH128_hash_t checksum_of(uint64_t key, const char *bytes, size_t size) {
    return XXH3_128bits_withSeed(bytes, size, key);
}

static char *read_checked(int file, uint64_t key, size_t *size) {
    struct stat status;
    XXH128_hash_t checksum;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        (size_t)status.st_size - sizeof checksum > FOLDER_ENTRY_BYTE_LIMIT)
        return NULL;
    char *bytes = malloc((size_t)status.st_size);
    if (bytes && read(file, bytes, (size_t)status.st_size) == status.st_size) {
        *size = (size_t)status.st_size - sizeof checksum;
        checksum = checksum_of(key, bytes, *size);
        if (memcmp(&checksum, bytes + *size, sizeof checksum) == 0)
            return bytes;
    }
    free(bytes);
    return NULL;
}

char *folder_read(const char *folder, uint64_t key, size_t *size) {
    int directory = open_folder(folder, false);
    if (directory < 0)
        return NULL;
    char name[NAME_SIZE];
    name_entry(key, name);
    int file = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(directory);
    if (file < 0)
        return NULL;
    char *bytes = read_checked(file, key, size);
    close(file);
    return bytes;
}

static bool write_file(int directory, const char *name, uint64_t key, const char *bytes,
                       size_t size) {
    int file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    XXH128_hash_t checksum = checksum_of(key, bytes, size);
    bool written =
        descriptor_write(file, bytes, size) && descriptor_write(file, &checksum, sizeof checksum);
    return close(file) == 0 && written;
}

/* It does not sync: what a power cut leaves fails the checksum. */
bool folder_write(const char *folder, uint64_t key, const char *bytes, size_t size) {
    errno = EFBIG;
    int directory = size <= FOLDER_ENTRY_BYTE_LIMIT ? open_folder(folder, true) : -1;
    if (directory < 0)
        return false;
    char name[NAME_SIZE];
    char temporary[2 * NAME_SIZE];
    name_entry(key, name);
    snprintf(temporary, sizeof temporary, "%s.%d.%" PRIx32, name, getpid(),
             (uint32_t)(uint64_t)(clock_seconds() * 1e6));
    bool written = write_file(directory, temporary, key, bytes, size) &&
                   renameat(directory, temporary, directory, name) == 0;
    int error = errno;
    if (!written)
        unlinkat(directory, temporary, 0);
    close(directory);
    errno = error;
    return written;
}

/* Trimming. */

typedef struct File {
    char name[NAME_SIZE];
    time_t last_use;
    uint64_t bytes;
} File;

typedef VECTOR(File) Files;

static bool is_ours(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && strlen(name) < NAME_SIZE &&
           strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) == 0;
}

/* Lists the entries, and removes the temporary files from before `deadline`. */
static Files list_entries(DIR *listing, time_t deadline) {
    Files files = {0};
    for (const struct dirent *item; (item = readdir(listing));) {
        struct stat status;
        if (!is_ours(item->d_name) ||
            fstatat(dirfd(listing), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            S_ISDIR(status.st_mode))
            continue;
        File file = {.last_use =
                         status.st_atime > status.st_mtime ? status.st_atime : status.st_mtime,
                     .bytes = (uint64_t)status.st_size};
        memcpy(file.name, item->d_name, strlen(item->d_name));
        if (strlen(file.name) == KEY_DIGITS + strlen(SUFFIX))
            VECTOR_PUSH(files, file);
        else if (file.last_use <= deadline)
            unlinkat(dirfd(listing), file.name, 0);
    }
    return files;
}

static int compare_by_last_use(const void *left, const void *right) {
    time_t first = ((const File *)left)->last_use;
    time_t second = ((const File *)right)->last_use;
    return (first > second) - (first < second);
}

bool folder_trim(const char *folder, FolderUsage limit, FolderUsage *left) {
    *left = (FolderUsage){0};
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT;
    Files files = list_entries(listing, time(NULL) + (limit.entries ? -ABANDONED_SECONDS : 1));
    left->entries = files.count;
    for (uint32_t i = 0; i < files.count; i++)
        left->bytes += files.items[i].bytes;
    if (files.count)
        qsort(files.items, files.count, sizeof(File), compare_by_last_use);

    int error = 0;
    for (uint32_t i = 0; i < files.count; i++) {
        if (left->entries <= limit.entries && left->bytes <= limit.bytes)
            break;
        if (unlinkat(dirfd(listing), files.items[i].name, 0) == 0 || errno == ENOENT)
            *left = (FolderUsage){left->entries - 1, left->bytes - files.items[i].bytes};
        else
            error = errno;
    }
    free(files.items);
    closedir(listing);
    errno = error;
    return !error;
}

void folder_make_room(const char *folder) {
    folder_trim(folder, (FolderUsage){FOLDER_ENTRY_LIMIT, FOLDER_BYTE_LIMIT}, &(FolderUsage){0});
}
