/* Light userdata. A value has no bits to spare for a pointer, so each is an object, and interned as
 * short strings are: equal pointers are then equal values, in every tier and as keys. */
#include "vm/gc/state.h"
#include "vm/object/userdata.h"

#include <stdlib.h>

/* The bytes of the userdata. */
typedef struct Light {
    const void *pointer;
    Userdata *next; /* in the bucket's chain */
} Light;

static Light *light_of(Userdata *userdata) {
    return (Light *)userdata->bytes;
}

static Userdata **bucket_of(const Lights *lights, const void *pointer) {
    uint64_t mixed = (uintptr_t)pointer * 0x9E3779B97F4A7C15U;
    return &lights->buckets[(mixed >> 32) & (lights->all.capacity - 1)];
}

static void link_light(Lights *lights, Userdata *userdata) {
    Userdata **bucket = bucket_of(lights, light_of(userdata)->pointer);
    light_of(userdata)->next = *bucket;
    *bucket = userdata;
}

static void grow(Vm *vm, Lights *lights) {
    heap_require_room(vm, 4 * (size_t)lights->all.capacity * sizeof(Userdata *));
    lights->all.items = memory_grow(lights->all.items, &lights->all.capacity, sizeof(Userdata *));
    free(lights->buckets);
    lights->buckets = memory_zeroed(lights->all.capacity, sizeof(Userdata *));
    for (uint32_t i = 0; i < lights->all.count; i++)
        link_light(lights, lights->all.items[i]);
}

Value value_from_light(Vm *vm, const void *pointer) {
    Lights *lights = &vm->heap.collector->lights;
    if (lights->all.count == lights->all.capacity)
        grow(vm, lights);
    Userdata *userdata = *bucket_of(lights, pointer);
    while (userdata && light_of(userdata)->pointer != pointer)
        userdata = light_of(userdata)->next;
    if (!userdata) {
        userdata = userdata_new(vm, sizeof(Light));
        userdata->header.flags |= USERDATA_IS_LIGHT;
        light_of(userdata)->pointer = pointer;
        link_light(lights, userdata);
        lights->all.items[lights->all.count++] = userdata;
    }
    return value_from_object(userdata);
}

void lights_sweep(Lights *lights, bool full) {
    uint32_t kept = full ? 0 : lights->old_count;
    for (uint32_t i = kept; i < lights->all.count; i++) {
        Userdata *userdata = lights->all.items[i];
        if (mark_is_set(&userdata->header)) {
            lights->all.items[kept++] = userdata;
            continue;
        }
        Userdata **link = bucket_of(lights, light_of(userdata)->pointer);
        while (*link != userdata)
            link = &light_of(*link)->next;
        *link = light_of(userdata)->next;
    }
    lights->old_count = lights->all.count = kept;
}
