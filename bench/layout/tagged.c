/* The kernels over the alternative: 8 bytes of payload beside a tag, 16 bytes in all. */
#include "bench/layout/layout.h"

#include <stdlib.h>

typedef struct Slot {
    union {
        void *object;
        double number;
        int64_t integer;
    };
    enum { TAG_NIL, TAG_OBJECT, TAG_FLOAT, TAG_INTEGER } tag;
} Slot;

ALWAYS_INLINE Slot slot_nil(void) {
    return (Slot){.tag = TAG_NIL};
}

ALWAYS_INLINE Slot slot_from_object(void *object) {
    return (Slot){.object = object, .tag = TAG_OBJECT};
}

ALWAYS_INLINE Slot slot_from_float(double number) {
    return (Slot){.number = number, .tag = TAG_FLOAT};
}

ALWAYS_INLINE Slot slot_from_integer(const Region *region, int64_t integer) {
    (void)region;
    return (Slot){.integer = integer, .tag = TAG_INTEGER};
}

ALWAYS_INLINE bool slot_is_object(Slot slot) {
    return slot.tag == TAG_OBJECT;
}

ALWAYS_INLINE void *slot_object(Slot slot) {
    return slot.object;
}

ALWAYS_INLINE double slot_float(Slot slot) {
    if (slot.tag != TAG_FLOAT)
        abort();
    return slot.number;
}

ALWAYS_INLINE int64_t slot_integer(Slot slot) {
    if (slot.tag != TAG_INTEGER)
        abort();
    return slot.integer;
}

#define KERNELS TAGGED_KERNELS
#include "bench/layout/kernels.h"
