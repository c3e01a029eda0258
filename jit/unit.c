#include "jit/unit.h"

#include <stdlib.h>

void unit_drop_code(Unit *unit) {
    free(unit->code.variables.items);
    free(unit->code.statements.items);
    unit->code.variables.items = NULL;
    unit->code.statements.items = NULL;
}

void unit_free(Unit *unit) {
    unit_drop_code(unit);
    arena_release(&unit->arena);
    manifest_release(&unit->manifest);
    free(unit->sites.items);
    free(unit->exits.items);
    free(unit->positions.items);
    free(unit);
}
