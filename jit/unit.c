#include "jit/unit.h"

#include "jit/account/notes.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

void unit_drop_code(Unit *unit) {
    free(unit->code.variables.items);
    free(unit->code.statements.items);
    unit->code.variables.items = NULL;
    unit->code.statements.items = NULL;
}

Unit *unit_retain(Unit *unit) {
    unit->references++;
    return unit;
}

static void library_release(Library *library) {
    if (!library || --library->references > 0)
        return;
    if (library->handle)
        dlclose(library->handle);
    free(library->object.items);
    free(library->assembly);
    free(library);
}

void unit_release(Unit *unit) {
    if (--unit->references > 0)
        return;
    library_release(unit->library);
    notes_free(unit->notes);
    free(unit->lessons.items);
    free(unit->sightings.items);
    unit_drop_code(unit);
    arena_release(&unit->arena);
    manifest_release(&unit->manifest);
    free(unit->sites.items);
    free(unit->exits.items);
    free(unit->positions.items);
    free(unit);
}

void unit_note_use(Unit *unit) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    unit->last_use = (uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec;
}

void unit_set_library(Unit *unit, Library *library) {
    library->references++;
    unit->library = library;
}

Routine *unit_routine(const Unit *unit, const uint64_t *links, LinkIndex link) {
    const ManifestEntry *entry = &unit->manifest.entries.items[link];
    return question_answer(entry->question) == ANSWER_INTERNAL_OBJECT && entry->same_as == link &&
                   value_is(links[link], KIND_ROUTINE)
               ? value_as_pointer(links[link])
               : NULL;
}
