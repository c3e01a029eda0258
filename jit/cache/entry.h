/* An entry of the cache: what has been compiled of one chunk, and what was left to compile. */
#ifndef TVM_JIT_CACHE_ENTRY_H
#define TVM_JIT_CACHE_ENTRY_H

#include "jit/unit.h"

/* A function or loop that was hot, but not yet compiled, when a run ended. */
typedef struct Unfinished {
    uint64_t identity, heat;
    uint64_t chunk_key;
    uint32_t header;
} Unfinished;

typedef VECTOR(Unfinished) UnfinishedList;

typedef struct CacheEntry {
    UnitList units; /* each retained, and with a library that has its object */
    UnfinishedList unfinished;
} CacheEntry;

/* Empty if there is none. Its libraries are not yet loaded. */
CacheEntry entry_read(const char *folder, uint64_t key);

/* Units past the size limit are left out. False with the reason in errno. */
bool entry_write(const char *folder, uint64_t key, CacheEntry *entry);

void entry_free(CacheEntry *entry);

#endif
