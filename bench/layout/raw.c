/* The array kernels over plain numbers. With nothing to check, the compiler may vectorize them. */
#include "bench/layout/layout.h"

static uint64_t float_arrays(Region *region) {
    double *x = (double *)region->start, *y = x + ARRAY_LENGTH;
    for (int i = 0; i < ARRAY_LENGTH; i++)
        x[i] = y[i] = i;
    for (int pass = 0; pass < ARRAY_PASSES; pass++) {
        forget(x);
        for (int i = 0; i < ARRAY_LENGTH; i++)
            y[i] = y[i] * 0.75 + x[i];
    }
    return (uint64_t)y[ARRAY_LENGTH - 1];
}

static uint64_t integer_arrays(Region *region) {
    int64_t *x = (int64_t *)region->start, *y = x + ARRAY_LENGTH;
    for (int i = 0; i < ARRAY_LENGTH; i++)
        x[i] = y[i] = i;
    for (int pass = 0; pass < ARRAY_PASSES; pass++) {
        forget(x);
        for (int i = 0; i < ARRAY_LENGTH; i++)
            y[i] += x[i];
    }
    return y[ARRAY_LENGTH - 1];
}

Kernel *const RAW_KERNELS[KERNEL_COUNT] = {
    [KERNEL_FLOAT_ARRAYS] = float_arrays,
    [KERNEL_INTEGER_ARRAYS] = integer_arrays,
};
