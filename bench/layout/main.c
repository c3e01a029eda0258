/* Times each kernel in each layout, interleaved, and prints the medians of CPU time. */
#include "bench/layout/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RUNS = 7 };
enum { BOXED, TAGGED, RAW, LAYOUT_COUNT };

static const char *const KERNEL_NAMES[KERNEL_COUNT] = {
    [KERNEL_SMALL_TREES] = "objects, trees of 1,000 nodes",
    [KERNEL_LARGE_TREES] = "objects, trees of 500,000 nodes",
    [KERNEL_HASH_IN_LOCALS] = "hashing, state in locals",
    [KERNEL_HASH_IN_FIELD] = "hashing, state in a field",
    [KERNEL_HASH_IN_FRAME] = "hashing, every result in a frame",
    [KERNEL_FLOAT_ARRAYS] = "arrays of floats",
    [KERNEL_INTEGER_ARRAYS] = "arrays of integers",
};

static int compare_clocks(const void *left, const void *right) {
    clock_t a = *(const clock_t *)left, b = *(const clock_t *)right;
    return (a > b) - (a < b);
}

/* Prints a line of the table. Returns false if the layouts disagree on the result. */
static bool measure(KernelName name, Region *region) {
    Kernel *kernels[LAYOUT_COUNT] = {BOXED_KERNELS[name], TAGGED_KERNELS[name], RAW_KERNELS[name]};
    int layouts = kernels[RAW] ? LAYOUT_COUNT : RAW;
    clock_t times[LAYOUT_COUNT][RUNS];
    uint64_t expected = 0;
    for (int run = 0; run < RUNS; run++) {
        for (int layout = 0; layout < layouts; layout++) {
            region->cursor = region->start;
            clock_t start = clock();
            uint64_t result = kernels[layout](region);
            times[layout][run] = clock() - start;
            if (layout == BOXED)
                expected = result;
            if (result != expected)
                return false;
        }
    }
    printf("%-34s", KERNEL_NAMES[name]);
    for (int layout = 0; layout < layouts; layout++) {
        qsort(times[layout], RUNS, sizeof(clock_t), compare_clocks);
        clock_t median = times[layout][RUNS / 2];
        printf(" %9.1f ms", (double)median * 1000 / CLOCKS_PER_SEC);
    }
    putchar('\n');
    return true;
}

int main(void) {
    Region region = {.start = memory_resize(NULL, REGION_BYTES, 1)};
    memset(region.start, 1, REGION_BYTES);
    printf("%-34s %12s %12s %12s\n", "median CPU time", "NaN-boxed", "16-byte", "raw");
    bool agreed = true;
    for (KernelName name = 0; agreed && name < KERNEL_COUNT; name++) {
        agreed = measure(name, &region);
        if (!agreed)
            fprintf(stderr, "the layouts disagree on: %s\n", KERNEL_NAMES[name]);
    }
    free(region.start);
    return agreed ? EXIT_SUCCESS : EXIT_FAILURE;
}
