/* A binding: a unit's native code, and the link table through which one state runs it.
 *
 * The objects in a link table are weak, so that compiled code keeps nothing alive that the
 * interpreter would not. When one dies or an assumption breaks, the binding is retired: no call
 * enters it any more, its frames leave it after their current call, and it is freed once a full
 * collection finds none of them. */
#ifndef TVM_JIT_RUNTIME_BINDING_H
#define TVM_JIT_RUNTIME_BINDING_H

#include "jit/jobs.h"

typedef struct Binding {
    CompiledCode code;
    Unit *unit;
    CompiledSite *sites;
    bool *exit_was_taken;
    struct Target *target; /* NULL once retired */
    uint32_t failures;     /* of guards, repeats included */
    bool is_young;         /* no collection has seen its objects yet */
} Binding;

/* NULL if the state does not match the manifest, whose entry `misfit` then says where. The unit
 * must have its library. */
Binding *binding_new(Vm *vm, Jobs *jobs, Unit *unit, Routine *root, LinkIndex *misfit);
void binding_free(Binding *binding);

bool binding_has_dead_object(const Vm *vm, const Binding *binding);

static inline Binding *binding_of(const uint64_t *links) {
    return value_as_pointer(links[LINK_BINDING]);
}

/* Where every exit ends: turns the compiled frame into interpreted ones, and goes on with them. */
Value jit_exit(Vm *vm, Value *base, int64_t number, const uint64_t *links);

#endif
