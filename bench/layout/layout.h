/* The measurement behind tvm's value layout: the same kernels over 8-byte NaN-boxed values, over
 * 16-byte tagged values and, where it applies, over raw numbers. */
#ifndef TVM_BENCH_LAYOUT_LAYOUT_H
#define TVM_BENCH_LAYOUT_LAYOUT_H

#include "vm/base.h"

typedef enum KernelName {
    KERNEL_SMALL_TREES,
    KERNEL_LARGE_TREES,
    KERNEL_HASH_IN_LOCALS,
    KERNEL_HASH_IN_FIELD,
    KERNEL_HASH_IN_FRAME,
    KERNEL_FLOAT_ARRAYS,
    KERNEL_INTEGER_ARRAYS,
    KERNEL_COUNT
} KernelName;

enum {
    REGION_BYTES = 64 << 20, /* holds the largest tree in either layout */
    NURSERY_BYTES = 1 << 20, /* big integers wrap around in this much, as if collected for free */
    ARRAY_LENGTH = 4096,     /* two such arrays stay in the second-level cache */
    ARRAY_PASSES = 8000,
};

/* Bump allocation from memory that is already mapped. */
typedef struct Region {
    char *start, *cursor;
} Region;

/* Returns a checksum, which must not depend on the layout. */
typedef uint64_t Kernel(Region *region);

extern Kernel *const BOXED_KERNELS[KERNEL_COUNT];
extern Kernel *const TAGGED_KERNELS[KERNEL_COUNT];
extern Kernel *const RAW_KERNELS[KERNEL_COUNT];

/* Stops the compiler from carrying what it knows of `memory` past this point. */
ALWAYS_INLINE void forget(const void *memory) {
    __asm__ volatile("" : : "r"(memory) : "memory");
}

#endif
