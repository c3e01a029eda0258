/* The cache's folder: entries of bytes, each in a file named after its key.
 *
 * What is in an entry will be executed. So the folder and the file must belong to the user and be
 * closed to others' writes, and an entry is used only if its checksum holds. A file appears under
 * its name only once it is complete. No other file in the folder is ever touched. */
#ifndef TVM_JIT_CACHE_FOLDER_H
#define TVM_JIT_CACHE_FOLDER_H

#include "vm/base.h"

enum {
    FOLDER_ENTRY_BYTE_LIMIT = 16 << 20,
    FOLDER_BYTE_LIMIT = 256 << 20,
    FOLDER_ENTRY_LIMIT = 2048, /* keeps it quick to go through */
};

/* Why the folder cannot be used, or NULL. With `creates`, a missing one is made. */
const char *folder_obstacle(const char *folder, bool creates);

/* The entry's bytes, for the caller to free; NULL if it is missing or not to be trusted. */
char *folder_read(const char *folder, uint64_t key, size_t *size);

/* False, with the reason in errno, if the entry stays as it was. */
bool folder_write(const char *folder, uint64_t key, const char *bytes, size_t size);

typedef struct FolderUsage {
    uint64_t entries, bytes;
} FolderUsage;

/* Removes the entries that were unused for longest until the rest is within `limit`, and tells what
 * is left. False, with the reason in errno, if it could not; a missing folder is an empty one. */
bool folder_trim(const char *folder, FolderUsage limit, FolderUsage *left);

/* The same for the cache's own limits, after a write. */
void folder_make_room(const char *folder);

#endif
