/* The code cache: the store, kept from one run to the next.
 *
 * A chunk's entry is read into the store when the chunk first calls a function or repeats a loop.
 * From there on, a unit from the cache is like one from another thread. At exit, the entries that
 * have changed are written back. Every failure is a cache miss, and silent. */
#ifndef TVM_JIT_CACHE_CACHE_H
#define TVM_JIT_CACHE_CACHE_H

#include "jit/cache/entry.h"

#include <pthread.h>

typedef VECTOR(uint64_t) Keys;

/* Its lock comes before the store's. */
typedef struct Cache {
    const char *folder; /* NULL if the cache is off */
    uint64_t settings;
    pthread_mutex_t lock;
    Keys read, changed; /* of chunks */
    UnfinishedList unfinished;
} Cache;

struct Store;

void cache_close(Cache *cache);

/* Reads the entry of the function's chunk, unless that has been done. Returns the chunk's key. */
uint64_t cache_load(struct Store *store, const Prototype *prototype);

/* Has the chunk's entry written at exit. That is implied if it has a new unit. */
void cache_note_change(Cache *cache, uint64_t chunk_key);

/* The heat that earlier runs left for a function or loop. It is given out once. */
uint64_t cache_take_heat(struct Store *store, const Prototype *prototype, uint32_t header);
void cache_leave_heat(struct Store *store, const Prototype *prototype, uint32_t header,
                      uint64_t heat);

/* The other threads must have stopped. */
void cache_save(struct Store *store);

/* For code that was compiled ahead of time, which replaces any such code that the entry had. False
 * with the reason in errno. */
bool cache_add_ahead(const char *folder, uint64_t settings, const Prototype *main, UnitList units);

#endif
