/* The Lua files that a group has compiled, so that its states share their prototypes, and with them
 * the counters. A file is known by a hash of its name and text. */
#ifndef TVM_VM_THREAD_FILES_H
#define TVM_VM_THREAD_FILES_H

#include "vm/vm.h"

typedef struct SharedFiles SharedFiles;

SharedFiles *shared_files_new(void);
void shared_files_free(SharedFiles *files);

/* Never zero, which stands for a chunk that is no file. */
uint64_t shared_files_hash(const char *chunk_name, const char *text, size_t length);

/* The file's main function, with a reference for the caller; or NULL. */
Prototype *shared_files_find(const Vm *vm, uint64_t hash);

/* Makes a newly compiled file known. If another thread was quicker, `*main` is exchanged for that
 * thread's, and the result is false. */
bool shared_files_offer(const Vm *vm, uint64_t hash, Prototype **main);

/* Adds the files that a state loaded before it had threads. */
void shared_files_gather(const Vm *vm);

#endif
