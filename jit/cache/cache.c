#include "jit/cache/cache.h"

#include "jit/cache/folder.h"
#include "jit/cache/keys.h"
#include "jit/store.h"

#include <errno.h>
#include <stdlib.h>

/* A run that keeps generating code saves this many of its chunks, and leaves room for others'. */
enum { SAVED_CHUNK_LIMIT = FOLDER_ENTRY_LIMIT / 4 };

void cache_close(Cache *cache) {
    free(cache->read.items);
    free(cache->changed.items);
    free(cache->unfinished.items);
}

static bool has_key(const Keys *keys, uint64_t key) {
    for (uint32_t i = 0; i < keys->count; i++)
        if (keys->items[i] == key)
            return true;
    return false;
}

static bool has_function(const Chunk *chunk, uint64_t identity) {
    for (uint32_t i = 0; i < chunk->prototypes.count; i++)
        if (chunk->prototypes.items[i]->identity == identity)
            return true;
    return false;
}

/* Without what an edit has left behind. */
static CacheEntry read_current(const char *folder, uint64_t key, const Chunk *chunk) {
    CacheEntry entry = key ? entry_read(folder, key) : (CacheEntry){0};
    for (uint32_t i = entry.units.count; i-- > 0;) {
        if (has_function(chunk, entry.units.items[i]->identity))
            continue;
        unit_release(entry.units.items[i]);
        entry.units.items[i] = entry.units.items[--entry.units.count];
    }
    for (uint32_t i = entry.unfinished.count; i-- > 0;)
        if (!has_function(chunk, entry.unfinished.items[i].identity))
            entry.unfinished.items[i] = entry.unfinished.items[--entry.unfinished.count];
    return entry;
}

static void load_chunk(Store *store, const Chunk *chunk) {
    Cache *cache = &store->cache;
    if (has_key(&cache->read, chunk->cache_key))
        return;
    CacheEntry entry =
        read_current(cache->folder, key_of_entry(chunk->cache_key, cache->settings), chunk);
    if (entry.units.count || entry.unfinished.count)
        VECTOR_PUSH(cache->read, chunk->cache_key);
    /* They were written in the store's order, in which the last to come is the first. */
    for (uint32_t i = entry.units.count; i-- > 0;) {
        entry.units.items[i]->chunk_key = chunk->cache_key;
        store_add(store, entry.units.items[i]);
    }
    for (uint32_t i = 0; i < entry.unfinished.count; i++)
        VECTOR_PUSH(cache->unfinished, entry.unfinished.items[i]);
    entry_free(&entry);
}

uint64_t cache_load(Store *store, const Prototype *prototype) {
    if (!store->cache.folder)
        return 0;
    Chunk *chunk = prototype->chunk;
    pthread_mutex_lock(&store->cache.lock);
    if (!chunk->cache_key) {
        chunk->cache_key = key_of_chunk(chunk);
        load_chunk(store, chunk);
    }
    pthread_mutex_unlock(&store->cache.lock);
    return chunk->cache_key;
}

void cache_note_change(Cache *cache, uint64_t chunk_key) {
    pthread_mutex_lock(&cache->lock);
    if (cache->changed.count < SAVED_CHUNK_LIMIT && !has_key(&cache->changed, chunk_key))
        VECTOR_PUSH(cache->changed, chunk_key);
    pthread_mutex_unlock(&cache->lock);
}

uint64_t cache_take_heat(Store *store, const Prototype *prototype, uint32_t header) {
    if (!cache_load(store, prototype))
        return 0;
    UnfinishedList *list = &store->cache.unfinished;
    uint64_t heat = 0;
    pthread_mutex_lock(&store->cache.lock);
    for (uint32_t i = list->count; i-- > 0;) {
        if (list->items[i].identity == prototype->identity && list->items[i].header == header) {
            heat += list->items[i].heat;
            list->items[i] = list->items[--list->count];
        }
    }
    pthread_mutex_unlock(&store->cache.lock);
    return heat;
}

void cache_leave_heat(Store *store, const Prototype *prototype, uint32_t header, uint64_t heat) {
    heat += cache_take_heat(store, prototype, header);
    Unfinished item = {prototype->identity, heat, cache_load(store, prototype), header};
    cache_note_change(&store->cache, item.chunk_key);
    pthread_mutex_lock(&store->cache.lock);
    VECTOR_PUSH(store->cache.unfinished, item);
    pthread_mutex_unlock(&store->cache.lock);
}

static bool save_chunk(const Cache *cache, uint64_t chunk_key, const UnitList *units) {
    CacheEntry entry = {0};
    for (uint32_t i = 0; i < units->count; i++)
        if (units->items[i]->chunk_key == chunk_key)
            VECTOR_PUSH(entry.units, unit_retain(units->items[i]));
    for (uint32_t i = 0; i < cache->unfinished.count; i++)
        if (cache->unfinished.items[i].chunk_key == chunk_key)
            VECTOR_PUSH(entry.unfinished, cache->unfinished.items[i]);
    uint64_t key = key_of_entry(chunk_key, cache->settings);
    bool written = key && entry_write(cache->folder, key, &entry);
    entry_free(&entry);
    return written;
}

void cache_save(Store *store) {
    Cache *cache = &store->cache;
    CacheEntry all = {.units = store_compiled_units(store)};
    for (uint32_t i = 0; i < all.units.count; i++)
        if (!all.units.items[i]->is_from_cache)
            cache_note_change(cache, all.units.items[i]->chunk_key);
    bool has_written = false;
    pthread_mutex_lock(&cache->lock);
    for (uint32_t i = 0; i < cache->changed.count; i++)
        has_written |= save_chunk(cache, cache->changed.items[i], &all.units);
    cache->changed.count = 0;
    pthread_mutex_unlock(&cache->lock);
    entry_free(&all);
    if (has_written)
        folder_make_room(cache->folder);
}

bool cache_add_ahead(const char *folder, uint64_t settings, const Prototype *main, UnitList units) {
    uint64_t key = key_of_entry(key_of_chunk(main->chunk), settings);
    CacheEntry old = read_current(folder, key, main->chunk);
    CacheEntry entry = {0};
    for (uint32_t i = 0; i < old.units.count; i++)
        if (old.units.items[i]->generation != GENERATION_AHEAD)
            VECTOR_PUSH(entry.units, unit_retain(old.units.items[i]));
    for (uint32_t i = 0; i < units.count; i++)
        VECTOR_PUSH(entry.units, unit_retain(units.items[i]));
    errno = ENOTSUP;
    bool written = key && entry_write(folder, key, &entry);
    if (written)
        folder_make_room(folder);
    entry_free(&entry);
    entry_free(&old);
    return written;
}
