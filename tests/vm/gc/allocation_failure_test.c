/* Fails each allocation of the functions in allocating.lua in turn. Each time the error must be
 * Lua's memory error, and the function must afterwards run to its usual result. */
#include "jit/jit.h"
#include "vm/gc/collector.h"
#include "vm/library/library.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"

#include <criterion/criterion.h>
#include <limits.h>

enum { COMPILE_AFTER = 2, WARM_UP_RUNS = 6 };

/* Keeps the list of functions in the registry's slot 0. */
static Vm *open_state(const JitOptions *jit) {
    Vm *vm = vm_new();
    library_open(vm, true);
    if (jit)
        jit_attach(vm, jit);
    Value chunk = library_load_file(vm, "tests/vm/gc/allocating.lua", "t");
    cr_assert_neq(chunk, VALUE_NIL);
    table_set_integer(vm, vm->registry, 0, vm_call(vm, chunk, NULL, 0));
    return vm;
}

static void close_state(Vm *vm) {
    vm_finalize(vm);
    if (vm->compiler)
        jit_detach(vm);
    vm_free(vm);
}

static Table *functions(const Vm *vm) {
    return value_as_table(table_get_integer(vm, vm->registry, 0));
}

typedef struct Call {
    int64_t function;
    const char *result;
} Call;

static void call_function(Vm *vm, void *context) {
    Call *call = context;
    Value result = vm_call(vm, table_get_integer(vm, functions(vm), call->function), NULL, 0);
    call->result = value_as_string(result)->bytes;
}

/* The result or the error, until the next collection. */
static const char *run(Vm *vm, int64_t function) {
    Call call = {function, NULL};
    if (vm_protect(vm, call_function, &call, VALUE_NIL) == STATUS_OK)
        return call.result;
    return value_as_string(vm->error)->bytes;
}

/* Returns false if the function makes fewer allocations than `number`. */
static bool survives_failure(Vm *vm, int64_t function, uint64_t number, const char *expected) {
    heap_fail_allocation(vm, number);
    const char *outcome = run(vm, function);
    bool has_failed = strcmp(outcome, expected) != 0;
    cr_assert(!has_failed || strstr(outcome, "not enough memory"),
              "function %ld, allocation %lu: %s", function, number, outcome);
    heap_fail_allocation(vm, 0);
    gc_collect(vm, COLLECT_FULL);
    cr_assert_str_eq(run(vm, function), expected, "function %ld, after allocation %lu failed",
                     function, number);
    return has_failed;
}

Test(allocation_failure, is_survived_in_a_first_call) {
    Vm *model = open_state(NULL);
    for (int64_t function = 1; function <= table_length(functions(model)); function++) {
        char *expected = memory_copy_text(run(model, function));
        uint64_t number = 0;
        for (bool has_failed = true; has_failed;) {
            Vm *vm = open_state(NULL);
            has_failed = survives_failure(vm, function, ++number, expected);
            close_state(vm);
        }
        cr_assert_gt(number, 8, "function %ld", function);
        free(expected);
    }
    close_state(model);
}

static void fail_each_in_compiled_code(Counting counting, ProfileSource *profile) {
    char worker[PATH_MAX];
    snprintf(worker, sizeof worker, "%s-jit", getenv("TVM"));
    Vm *vm = open_state(&(JitOptions){.counting = counting,
                                      .profile = profile,
                                      .max_tier = 2,
                                      .compile_after = COMPILE_AFTER,
                                      .worker_path = worker});
    for (int64_t function = 1; function <= table_length(functions(vm)); function++) {
        char *expected = memory_copy_text(run(vm, function));
        for (int i = 0; i < WARM_UP_RUNS; i++)
            cr_assert_str_eq(run(vm, function), expected);
        uint64_t number = 1;
        while (survives_failure(vm, function, number, expected))
            number++;
        cr_assert_gt(number, 4, "function %ld", function);
        free(expected);
    }
    cr_assert_geq(jit_statistics(vm).compiled, (uint64_t)table_length(functions(vm)));
    close_state(vm);
}

Test(allocation_failure, is_survived_in_speculative_code) {
    fail_each_in_compiled_code(COUNTING_EXACT, profile_from_counters);
}

Test(allocation_failure, is_survived_in_generic_code) {
    fail_each_in_compiled_code(COUNTING_OFF, profile_without_evidence);
}
