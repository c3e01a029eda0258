/* The table of handlers, and the switches between interpreted and compiled code. */
#include "vm/interpreter/steps.h"

#include <stdlib.h>

#define X(name)                                                                                    \
    [RECORD_NOTHING * STEP_KIND_COUNT + STEP_##                                                    \
        name] = name##_nothing,                                                                    \
 [RECORD_EXACT * STEP_KIND_COUNT + STEP_##name] = name##_exact,                                    \
 [RECORD_SHARED * STEP_KIND_COUNT + STEP_##name] = name##_shared,                                  \
 [RECORD_DECIMATED * STEP_KIND_COUNT + STEP_##name] = name##_decimated,                            \
 [RECORD_BRANCHES_SLOWLY * STEP_KIND_COUNT + STEP_##name] = name##_branches,                       \
 [RECORD_ALL_SLOWLY * STEP_KIND_COUNT + STEP_##name] = name##_all,                                 \
 [RECORD_HOOKED * STEP_KIND_COUNT + STEP_##name] = step_hooked,
Handler *const step_handlers[STEP_KIND_COUNT * RECORDING_COUNT] = {STEPS(X)};
#undef X

void routine_set_code(Routine *routine, const CompiledCode *code) {
    routine->entry = code ? code->entry : interpreter_enter;
    routine->links = code ? code->links : NULL;
    routine->countdown = 0; /* so that the interpreter's next call looks */
}

static int compare_headers(const void *header, const void *loop) {
    uint32_t wanted = *(const uint32_t *)header;
    uint32_t found = ((const Loop *)loop)->header;
    return (wanted > found) - (wanted < found);
}

Loop *routine_loop(const Routine *routine, uint32_t header) {
    const Quickened *details = routine->details;
    return bsearch(&header, details->loops, details->loop_count, sizeof(Loop), compare_headers);
}
