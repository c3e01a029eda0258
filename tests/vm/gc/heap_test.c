/* The allocator and the collector's pacing, seen from C. */
#include "vm/gc/collector.h"
#include "vm/object/userdata.h"
#include "vm/runtime/error.h"

#include <criterion/criterion.h>

enum { MEGABYTE = 1 << 20 };

/* Keeps a userdata of `size` bytes, all `key`'s lowest, in the registry. */
static void keep_filled(Vm *vm, int64_t key, size_t size) {
    Userdata *userdata = userdata_new(vm, size);
    cr_assert_eq((uintptr_t)userdata->bytes % HEAP_GRANULE, 0);
    memset(userdata->bytes, (uint8_t)key, size);
    table_set_integer(vm, vm->registry, key, value_from_object(userdata));
}

static void check_filled(Vm *vm, int64_t key) {
    const Userdata *userdata = value_as_userdata(table_get_integer(vm, vm->registry, key));
    size_t wrong = 0;
    for (size_t i = 0; i < userdata->size; i++)
        wrong += (uint8_t)userdata->bytes[i] != (uint8_t)key;
    cr_assert_eq(wrong, 0, "an object of %zu bytes was overwritten", userdata->size);
}

Test(heap, never_gives_out_the_memory_of_a_live_object) {
    enum { OBJECTS = 1500, ROUNDS = 12 };
    Vm *vm = vm_new();
    gc_set_stress(vm, true);
    uint64_t random = 1;
    for (int round = 0; round < ROUNDS; round++) {
        for (int64_t key = 1; key <= OBJECTS; key++) {
            random = random * 6364136223846793005U + 1;
            size_t range = key % 300 == 0 ? 4 * MEGABYTE : (size_t)16 << (key % 12);
            if (round == 0 || random >> 63)
                keep_filled(vm, key, (random >> 20) % range);
        }
        gc_collect(vm, round % 4 == 3 ? COLLECT_FULL : COLLECT_AS_NEEDED);
        for (int64_t key = 1; key <= OBJECTS; key++)
            check_filled(vm, key);
    }
    vm_free(vm);
}

Test(heap, counts_what_is_allocated_and_freed) {
    Vm *vm = vm_new();
    gc_collect(vm, COLLECT_FULL);
    size_t before = heap_bytes_in_use(vm);
    for (int i = 0; i < 5000; i++)
        cell_new(vm, VALUE_NIL);
    cr_assert_eq(heap_bytes_in_use(vm), before + 5000 * sizeof(Cell));
    gc_collect(vm, COLLECT_AS_NEEDED);
    cr_assert_eq(heap_bytes_in_use(vm), before);
    vm_free(vm);
}

Test(heap, frees_old_objects_only_in_a_full_collection) {
    Vm *vm = vm_new();
    keep_filled(vm, 1, MEGABYTE);
    gc_collect(vm, COLLECT_AS_NEEDED);
    table_set_integer(vm, vm->registry, 1, VALUE_NIL);
    gc_collect(vm, COLLECT_AS_NEEDED);
    cr_assert_gt(heap_bytes_in_use(vm), MEGABYTE);
    cr_assert_eq(gc_statistics(vm).minor_collections, 2);
    gc_collect(vm, COLLECT_FULL);
    cr_assert_lt(heap_bytes_in_use(vm), MEGABYTE);
    vm_free(vm);
}

typedef struct Churn {
    int64_t live_kilobytes;
    size_t peak;
} Churn;

/* Replaces the live objects over and over, so that all of them get old before they die. */
static void churn(Vm *vm, void *context) {
    Churn *job = context;
    for (int64_t i = 0; i < 50000; i++) {
        keep_filled(vm, 1 + i % job->live_kilobytes, 1024 - sizeof(Userdata));
        size_t in_use = heap_bytes_in_use(vm);
        job->peak = in_use > job->peak ? in_use : job->peak;
        vm_poll(vm);
    }
}

Test(heap, stays_under_its_limit_while_the_live_data_fits) {
    enum { LIMIT = 4 * MEGABYTE };
    Vm *vm = vm_new();
    heap_set_limit(vm, LIMIT);
    Churn fitting = {.live_kilobytes = 3400};
    cr_assert_eq(vm_protect(vm, churn, &fitting, VALUE_NIL), STATUS_OK);
    cr_assert_leq(fitting.peak, LIMIT);

    Churn excessive = {.live_kilobytes = 5000};
    cr_assert_eq(vm_protect(vm, churn, &excessive, VALUE_NIL), STATUS_MEMORY_ERROR);
    cr_assert_str_eq(value_as_string(vm->error)->bytes, "not enough memory");

    vm->registry = table_new_dictionary(vm);
    vm_poll(vm);
    cr_assert_eq(vm_protect(vm, churn, &fitting, VALUE_NIL), STATUS_OK);
    vm_free(vm);
}

static void allocate_too_much(Vm *vm, void *size) {
    gc_allocate(vm, KIND_USERDATA, *(size_t *)size);
}

Test(heap, refuses_what_no_machine_has) {
    Vm *vm = vm_new();
    size_t sizes[] = {(size_t)1 << 47, SIZE_MAX / 2, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        cr_assert_eq(vm_protect(vm, allocate_too_much, &sizes[i], VALUE_NIL), STATUS_MEMORY_ERROR);
    vm_free(vm);
}
