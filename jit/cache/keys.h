/* The keys of the cache's entries. A key only says where to look: whether a unit may run is decided
 * by its function's identity and its manifest. But the manifest takes tvm's build, the processor
 * and the options for granted, so those are in the key. */
#ifndef TVM_JIT_CACHE_KEYS_H
#define TVM_JIT_CACHE_KEYS_H

#include "vm/bytecode/chunk.h"

/* A file goes by its real path, so that its entry outlasts edits; other chunks by their code. Both
 * are odd, but for zero if there is no such file. */
uint64_t key_of_file(const char *path);
uint64_t key_of_chunk(const Chunk *chunk);

/* `settings` is JitOptions.cache_settings. Zero if this build has nothing to be known by. */
uint64_t key_of_entry(uint64_t chunk_key, uint64_t settings);

#endif
