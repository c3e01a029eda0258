/* The table of handlers, and the switches between interpreted and compiled code. */
#include "vm/interpreter/steps.h"

#include <stdlib.h>

#define AT(recording, name) [RECORD_##recording * STEP_KIND_COUNT + STEP_##name]
// clang-format off
#define X(name)                                                                                    \
    AT(NOTHING, name) = name##_nothing,                                                            \
    AT(EXACT, name) = name##_exact,                                                                \
    AT(SHARED, name) = name##_shared,                                                              \
    AT(WATCHING, name) = name##_watching,                                                          \
    AT(SETTLED, name) = name##_settled,                                                            \
    AT(SAMPLE, name) = name##_sample,                                                              \
    AT(BRANCHES_SLOWLY, name) = name##_branches,                                                   \
    AT(ALL_SLOWLY, name) = name##_all,                                                             \
    AT(HOOKED, name) = step_hooked,
// clang-format on
Handler *const step_handlers[STEP_KIND_COUNT * RECORDING_COUNT] = {STEPS(X)};
#undef X

void routine_set_code(Routine *routine, const CompiledCode *code) {
    routine->entry = code ? code->entry : interpreter_enter;
    routine->links = code ? code->links : NULL;
    routine->countdown = 0; /* so that the interpreter's next call looks */
    if (routine->details)
        routine->details->pace.to_visit = 0;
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
