#include "vm/thread/files.h"

#include "vm/bytecode/chunk.h"
#include "vm/thread/group.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Past this many, the oldest are forgotten: a program may load ever new files. */
enum { FILE_LIMIT = 1024 };

struct SharedFiles {
    pthread_mutex_t lock;
    uint64_t added_count;
    Chunk *chunks[FILE_LIMIT]; /* a ring; each is retained */
};

SharedFiles *shared_files_new(void) {
    SharedFiles *files = memory_zeroed(1, sizeof *files);
    pthread_mutex_init(&files->lock, NULL);
    return files;
}

void shared_files_free(SharedFiles *files) {
    for (int i = 0; i < FILE_LIMIT && files->chunks[i]; i++)
        chunk_release(files->chunks[i]);
    free(files);
}

uint64_t shared_files_hash(const char *chunk_name, const char *text, size_t length) {
    return XXH3_64bits_withSeed(text, length, XXH3_64bits(chunk_name, strlen(chunk_name))) | 1;
}

static Prototype *find(const SharedFiles *files, uint64_t hash) {
    for (int i = 0; i < FILE_LIMIT && files->chunks[i]; i++)
        if (files->chunks[i]->file_hash == hash)
            return files->chunks[i]->prototypes.items[0];
    return NULL;
}

static void add(SharedFiles *files, Prototype *prototype) {
    Chunk **place = &files->chunks[files->added_count++ % FILE_LIMIT];
    if (*place)
        chunk_release(*place);
    prototype_retain(prototype);
    *place = prototype->chunk;
}

/* Adds `offered`, unless it is NULL or the file is known. */
static Prototype *find_or_add(const Vm *vm, uint64_t hash, Prototype *offered) {
    if (!hash || !vm->shares_counters)
        return NULL;
    SharedFiles *files = vm->member->files;
    pthread_mutex_lock(&files->lock);
    Prototype *found = find(files, hash);
    if (found)
        prototype_retain(found);
    else if (offered)
        add(files, offered);
    pthread_mutex_unlock(&files->lock);
    return found;
}

Prototype *shared_files_find(const Vm *vm, uint64_t hash) {
    return find_or_add(vm, hash, NULL);
}

bool shared_files_offer(const Vm *vm, uint64_t hash, Prototype **main) {
    (*main)->chunk->file_hash = hash;
    Prototype *found = find_or_add(vm, hash, *main);
    if (!found)
        return true;
    prototype_release(*main);
    *main = found;
    return false;
}

void shared_files_gather(const Vm *vm) {
    uint32_t count = 0;
    Routine *const *routines = routines_all(vm, &count);
    for (uint32_t i = 0; i < count; i++) {
        Prototype *prototype = routines[i]->prototype;
        uint64_t hash = prototype->chunk->file_hash;
        if (hash && !find(vm->member->files, hash))
            add(vm->member->files, prototype);
    }
}
