#include "jit/runtime/binding.h"

#include "vm/gc/collector.h"

#include <stdlib.h>

Binding *binding_new(Vm *vm, Jobs *jobs, Unit *unit, Routine *root, LinkIndex *misfit) {
    const Manifest *manifest = &unit->manifest;
    uint64_t *links = memory_zeroed(manifest->entries.count, sizeof *links);
    heap_waive_limits(vm, 1); /* binding makes routines, and must not be left halfway */
    *misfit = manifest_bind(manifest, vm, root, links);
    RoutineEntry *entry = *misfit == NO_LINK ? jobs_find_entry(jobs, unit) : NULL;
    heap_waive_limits(vm, -1);
    if (!entry) {
        free(links);
        return NULL;
    }
    Binding *binding = memory_zeroed(1, sizeof *binding);
    uint32_t *object_links = memory_zeroed(manifest->entries.count, sizeof *object_links);
    *binding = (Binding){.code = {.entry = entry,
                                  .links = links,
                                  .object_links = object_links,
                                  .frame_size = unit->frame_size},
                         .unit = unit_retain(unit),
                         .sites = memory_zeroed(unit->sites.count, sizeof(CompiledSite)),
                         .exit_was_taken = memory_zeroed(unit->exits.count, sizeof(bool)),
                         .is_young = true};
    unit_note_use(unit);
    links[LINK_BINDING] = (uintptr_t)binding;
    for (LinkIndex i = 0; i < manifest->entries.count; i++) {
        const ManifestEntry *question = &manifest->entries.items[i];
        if (question->question == ASK_SITE) {
            CompiledSite *site = &binding->sites[question->operand];
            *site = (CompiledSite){&binding->code, &unit->sites.items[question->operand]};
            links[i] = link_make(LINK_COMPILED, (uintptr_t)site);
        } else if (question_answer(question->question) != ANSWER_WORD &&
                   value_is_object(links[i]) && question->same_as == i) {
            object_links[binding->code.object_link_count++] = i;
        }
    }
    return binding;
}

void binding_free(Binding *binding) {
    unit_release(binding->unit);
    free(binding->code.links);
    free(binding->code.object_links);
    free(binding->sites);
    free(binding->exit_was_taken);
    free(binding);
}

bool binding_has_dead_object(const Vm *vm, const Binding *binding) {
    const CompiledCode *code = &binding->code;
    for (uint32_t i = 0; i < code->object_link_count; i++)
        if (!gc_is_marked(vm, value_as_object(code->links[code->object_links[i]])))
            return true;
    return false;
}
