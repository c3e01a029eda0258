/* A chained hash table from names to 16-bit ids. */
#include "vm/object/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

LayoutName name_with_bytes(LayoutName name, const char *bytes, size_t length) {
    return (LayoutName)XXH3_64bits_withSeed(bytes, length, name);
}

LayoutName name_with_key(LayoutName name, const String *key) {
    return name_with_bytes(name, key->bytes, key->length);
}

LayoutName name_with_number(LayoutName name, uint32_t number) {
    return (LayoutName)XXH3_64bits_withSeed(&number, sizeof number, name);
}

uint16_t names_find(const Names *names, LayoutName name) {
    uint16_t id = names->buckets[name % NAME_BUCKET_COUNT];
    while (id != 0 && names->by_id[id] != name)
        id = names->next[id];
    return id;
}

void names_add(Names *names, uint16_t id, LayoutName wanted) {
    LayoutName name = wanted;
    for (uint32_t attempt = 0; name <= KIND_COUNT || names_find(names, name) != 0; attempt++) {
        uint32_t salt = attempt < ORDERED_LOOK_ALIKES ? attempt : attempt + names->collisions++;
        name = name_with_number(wanted, salt);
    }
    uint16_t *bucket = &names->buckets[name % NAME_BUCKET_COUNT];
    names->by_id[id] = name;
    names->next[id] = *bucket;
    *bucket = id;
}

void names_remove(Names *names, uint16_t id) {
    uint16_t *link = &names->buckets[names->by_id[id] % NAME_BUCKET_COUNT];
    while (*link != id)
        link = &names->next[*link];
    *link = names->next[id];
}
