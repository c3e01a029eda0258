#include "vm/vm.h"

#include "vm/api/state.h"
#include "vm/gc/collector.h"
#include "vm/object/class.h"
#include "vm/runtime/coroutine.h"
#include "vm/thread/group.h"

#include <stdlib.h>
#include <sys/random.h>

enum { DEFAULT_SAMPLING_RATIO = 64 };

static void intern_names(Vm *vm) {
    static const char *const metamethods[] = {
#define X(upper, lower) "__" #lower,
        METAMETHODS(X)
#undef X
    };
    for (int i = 0; i < META_COUNT; i++) {
        vm->metamethod_names[i] = string_from_text(vm, metamethods[i]);
        vm->metamethod_names[i]->header.flags |= STRING_METAMETHOD;
    }
    for (Kind kind = KIND_NIL; kind < KIND_COUNT; kind++)
        vm->kind_names[kind] = string_from_text(vm, kind_type_name(kind));
    vm->memory_message = string_from_text(vm, "not enough memory");
}

Vm *vm_new(void) {
    Vm *vm = memory_zeroed(1, sizeof *vm);
    if (getrandom(&vm->hash_seed, sizeof vm->hash_seed, GRND_NONBLOCK) < 0)
        vm->hash_seed = (uintptr_t)vm;
    vm_set_sampling(vm, DEFAULT_SAMPLING_RATIO, 0);
    heap_open(vm);
    strings_open(vm);
    shapes_open(vm);
    classes_open(vm);
    routines_open(vm);
    coroutines_open(vm);
    vm_update_call_limit(vm);
    intern_names(vm);
    vm->globals = table_new_dictionary(vm);
    vm->registry = table_new_dictionary(vm);
    return vm;
}

void vm_finalize(Vm *vm) {
    coroutine_close_main(vm);
    gc_finalize_all(vm);
}

void vm_free(Vm *vm) {
    if (vm->member)
        group_leave(vm->member);
    coroutines_close(vm);
    routines_close(vm);
    classes_close(vm);
    shapes_close(vm);
    strings_close(vm);
    heap_close(vm);
    free(vm);
}

bool vm_take_request(Vm *vm, Request request) {
    if (!(vm->requests & request))
        return false;
    __atomic_fetch_and(&vm->requests, ~(uint32_t)request, __ATOMIC_RELAXED);
    vm_update_call_limit(vm);
    return true;
}

void vm_poll(Vm *vm) {
    if (vm->requests & REQUEST_STOP)
        group_park(vm);
    api_apply_hooks(vm);
    if (vm_take_request(vm, REQUEST_COLLECTION))
        gc_collect(vm, COLLECT_AS_NEEDED);
    if (vm_take_request(vm, REQUEST_FINALIZERS))
        gc_run_finalizers(vm);
    if (vm_take_request(vm, REQUEST_INTERRUPT))
        vm_error(vm, "interrupted!");
}

void vm_warn(Vm *vm, const char *message) {
    if (!api_warn(vm, message, false) && vm->warnings_on)
        fprintf(stderr, "Lua warning: %s\n", message);
}
