/* The names of a state's shapes, or of its classes: unique, and the same from run to run. */
#ifndef TVM_VM_OBJECT_NAMES_H
#define TVM_VM_OBJECT_NAMES_H

#include "vm/object/shape.h"

enum { NAME_ID_COUNT = UINT16_MAX + 1, NAME_BUCKET_COUNT = 2048 };

/* So many look-alikes get names that follow from their order among themselves. Later ones draw on
 * a count of all collisions, which spares them a search past every earlier one. */
enum { ORDERED_LOOK_ALIKES = 8 };

/* Empty when zeroed, and large: only the pages in use are ever touched. Id 0 has the name 0. */
typedef struct Names {
    uint32_t collisions;
    uint16_t buckets[NAME_BUCKET_COUNT];
    uint16_t next[NAME_ID_COUNT]; /* by id: the bucket's chain */
    LayoutName by_id[NAME_ID_COUNT];
} Names;

/* Unseeded hashes of a name and one more ingredient. */
LayoutName name_with_bytes(LayoutName name, const char *bytes, size_t length);
LayoutName name_with_key(LayoutName name, const String *key);
LayoutName name_with_number(LayoutName name, uint32_t number);

/* Gives `id` the name `wanted`, or one derived from it if that is taken. */
void names_add(Names *names, uint16_t id, LayoutName wanted);
void names_remove(Names *names, uint16_t id);

/* The id, or 0. */
uint16_t names_find(const Names *names, LayoutName name);

#endif
