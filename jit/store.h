/* The store: the units of a process, for any of its states to find and bind.
 *
 * A function or loop can have several, each made for another phase or state; the manifest decides
 * which fits. A unit is in the store from before it is compiled, so that a second thread waits for
 * it instead of compiling the same code. No Lua error may be raised under the lock. */
#ifndef TVM_JIT_STORE_H
#define TVM_JIT_STORE_H

#include "jit/cache/cache.h"
#include "jit/jobs.h"

#include <pthread.h>

enum {
    STORE_VERSION_LIMIT = 6, /* for one function or loop; the one unused for longest goes */
    STORE_BUCKET_COUNT = 256,
};

typedef struct Store {
    atomic_uint references, attached_count;
    atomic_bool is_shared; /* someone may want a unit that no state is using */
    Jobs jobs;
    Cache cache;

    pthread_mutex_t lock;
    uint32_t unit_count, last_serial;
    Unit *buckets[STORE_BUCKET_COUNT];
} Store;

Store *store_retain(Store *store);

/* Gives the unit its serial number, and keeps it if there is room. */
void store_add(Store *store, Unit *unit);

/* The units for a function or loop, latest generation first, each retained. Returns how many. */
unsigned store_find(Store *store, uint64_t identity, uint32_t header,
                    Unit *found[STORE_VERSION_LIMIT]);

/* All that have their library, each retained. */
UnitList store_compiled_units(Store *store);

/* Drops the units that no state is using, unless the store is shared. */
void store_trim(Store *store);

#endif
