/* When a function is counted for each caller apart, and when those counts are believed: see
 * vm/interpreter/split.h. */
#include "jit/account/events.h"
#include "vm/interpreter/split.h"

enum {
    /* In instructions. A larger function is seldom inlined, and only an inlined copy can gain. */
    SPLIT_SIZE = 220,
    /* Enough for a dozen callers of a helper with a few polymorphic sites. */
    WINDOW_OBSERVATIONS = 1024,
    WINDOW_LIMIT = 6,
    /* After this many failed guards in its copies, a function's callers are not so different. */
    SPLIT_FAILURE_LIMIT = 3,
};

/* How many cases its sites have seen besides their first. */
static uint32_t count_extra_cases(const Prototype *prototype) {
    uint32_t count = 0;
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        count += split_extra_cases(prototype, pc);
    return count;
}

static void open_window(const Compiler *compiler, RoutineState *state, const char *reason) {
    split_open_window(compiler->vm, state->function.routine, WINDOW_OBSERVATIONS);
    event_trace(compiler, TRACE_SPLIT, "counting by caller in", &state->function, "%s", reason);
}

/* A new case may mean a new caller, so it opens another window. */
void splitting_on_visit(Compiler *compiler, Routine *routine) {
    RoutineState *state = routine->compiler_state;
    const Prototype *prototype = routine->prototype;
    if (compiler->options.no_split || compiler->options.no_inline ||
        !(routine->header.flags & ROUTINE_PROFILED) || !prototype->first_line ||
        prototype->length > SPLIT_SIZE || state->split.windows == WINDOW_LIMIT ||
        state->split.failures == SPLIT_FAILURE_LIMIT)
        return;
    uint32_t extra_cases = count_extra_cases(prototype);
    if (extra_cases <= state->split.extra_cases)
        return;
    state->split.extra_cases = extra_cases;
    compiler->split_windows++;
    open_window(compiler, state,
                state->split.windows++ ? "it has met new cases" : "it is polymorphic");
}

bool splitting_note_failure(const Compiler *compiler, Routine *routine) {
    RoutineState *state = routine->compiler_state;
    /* Without splits, the code is another state's. */
    if (!routine->details->splits || state->split.failures == SPLIT_FAILURE_LIMIT)
        return false;
    state->split.refuted_cases = routine->details->splits->case_count;
    if (++state->split.failures < SPLIT_FAILURE_LIMIT)
        open_window(compiler, state, "a guard of one caller's copy failed");
    else
        event_trace(compiler, TRACE_SPLIT, "no longer splitting", &state->function,
                    "too many guards of its copies failed");
    return true;
}

/* After a failure the counts are of no use until they have learned something. */
const Feedback *splitting_counts(const Routine *routine, const Prototype *caller, uint32_t pc) {
    const RoutineState *state = routine->compiler_state;
    const Splits *splits = routine->details->splits;
    return splits && state->split.failures < SPLIT_FAILURE_LIMIT &&
                   splits->case_count > state->split.refuted_cases
               ? split_counts(routine, caller, pc)
               : NULL;
}
