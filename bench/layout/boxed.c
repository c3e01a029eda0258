/* The kernels over tvm's own values. Integers beyond 50 bits are allocated. */
#include "bench/layout/layout.h"
#include "vm/object/value.h"

#include <stdlib.h>

typedef Value Slot;

ALWAYS_INLINE Slot slot_nil(void) {
    return VALUE_NIL;
}

ALWAYS_INLINE Slot slot_from_object(void *object) {
    return value_from_object(object);
}

ALWAYS_INLINE Slot slot_from_float(double number) {
    return value_from_float(number);
}

ALWAYS_INLINE Slot slot_from_integer(Region *region, int64_t integer) {
    Value small = value_from_small(integer);
    if (LIKELY(value_is_small(small)))
        return small;
    if (UNLIKELY(region->cursor >= region->start + NURSERY_BYTES))
        region->cursor = region->start;
    BigInteger *big = (BigInteger *)region->cursor;
    region->cursor += sizeof *big;
    *big = (BigInteger){{.kind = KIND_BIG_INTEGER}, integer};
    return value_from_object(big);
}

ALWAYS_INLINE bool slot_is_object(Slot slot) {
    return value_is_object(slot);
}

ALWAYS_INLINE void *slot_object(Slot slot) {
    return value_as_pointer(slot);
}

ALWAYS_INLINE double slot_float(Slot slot) {
    if (!value_is_float(slot))
        abort();
    return value_as_float(slot);
}

ALWAYS_INLINE int64_t slot_integer(Slot slot) {
    if (!value_is_integer(slot))
        abort();
    return value_as_integer(slot);
}

#define KERNELS BOXED_KERNELS
#include "bench/layout/kernels.h"
