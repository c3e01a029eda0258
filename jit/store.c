#include "jit/store.h"

#include <stdlib.h>

/* A program that keeps generating code must not fill the memory with what it no longer runs. */
enum { UNIT_LIMIT = 4096 };

Store *jit_store_new(const JitOptions *options) {
    Store *store = memory_zeroed(1, sizeof *store);
    store->references = 1;
    pthread_mutex_init(&store->lock, NULL);
    jobs_open(&store->jobs, options);
    store->cache = (Cache){.folder = options->cache_folder, .settings = options->cache_settings};
    pthread_mutex_init(&store->cache.lock, NULL);
    store->is_shared = options->cache_folder != NULL;
    return store;
}

Store *store_retain(Store *store) {
    store->references++;
    return store;
}

static void remove_unit(Store *store, Unit **link) {
    Unit *unit = *link;
    *link = unit->next_in_store;
    store->unit_count--;
    unit_release(unit);
}

void jit_store_release(Store *store) {
    if (--store->references > 0)
        return;
    jobs_close(&store->jobs);
    cache_close(&store->cache);
    for (int i = 0; i < STORE_BUCKET_COUNT; i++)
        while (store->buckets[i])
            remove_unit(store, &store->buckets[i]);
    free(store);
}

static Unit **bucket_of(Store *store, uint64_t identity) {
    return &store->buckets[identity % STORE_BUCKET_COUNT];
}

static bool is_for(const Unit *unit, uint64_t identity, uint32_t header) {
    return unit->identity == identity && unit->header == header;
}

static void make_room_among_versions(Store *store, const Unit *unit) {
    Unit **oldest = NULL;
    unsigned count = 0;
    for (Unit **link = bucket_of(store, unit->identity); *link; link = &(*link)->next_in_store) {
        if (!is_for(*link, unit->identity, unit->header))
            continue;
        count++;
        if (!oldest || (*link)->last_use < (*oldest)->last_use)
            oldest = link;
    }
    if (count >= STORE_VERSION_LIMIT)
        remove_unit(store, oldest);
}

void store_add(Store *store, Unit *unit) {
    pthread_mutex_lock(&store->lock);
    unit->serial = ++store->last_serial;
    make_room_among_versions(store, unit);
    if (store->unit_count < UNIT_LIMIT) {
        Unit **link = bucket_of(store, unit->identity);
        while (*link && (*link)->generation > unit->generation)
            link = &(*link)->next_in_store;
        unit->next_in_store = *link;
        *link = unit_retain(unit);
        store->unit_count++;
    }
    pthread_mutex_unlock(&store->lock);
}

unsigned store_find(Store *store, uint64_t identity, uint32_t header,
                    Unit *found[STORE_VERSION_LIMIT]) {
    unsigned count = 0;
    pthread_mutex_lock(&store->lock);
    for (Unit *unit = *bucket_of(store, identity); unit; unit = unit->next_in_store)
        if (is_for(unit, identity, header))
            found[count++] = unit_retain(unit);
    pthread_mutex_unlock(&store->lock);
    return count;
}

UnitList store_compiled_units(Store *store) {
    UnitList units = {0};
    pthread_mutex_lock(&store->lock);
    for (int i = 0; store->unit_count && i < STORE_BUCKET_COUNT; i++)
        for (Unit *unit = store->buckets[i]; unit; unit = unit->next_in_store)
            if (unit->library)
                VECTOR_PUSH(units, unit_retain(unit));
    pthread_mutex_unlock(&store->lock);
    return units;
}

void store_trim(Store *store) {
    if (store->is_shared)
        return;
    pthread_mutex_lock(&store->lock);
    for (int i = 0; store->unit_count && i < STORE_BUCKET_COUNT; i++) {
        for (Unit **link = &store->buckets[i]; *link;) {
            if ((*link)->references == 1)
                remove_unit(store, link);
            else
                link = &(*link)->next_in_store;
        }
    }
    pthread_mutex_unlock(&store->lock);
}
