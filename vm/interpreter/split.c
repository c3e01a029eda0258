#include "vm/interpreter/split.h"

#include "vm/interpreter/record.h"
#include "vm/runtime/inspect.h"

/* What an equality or concatenation meets makes too little difference to its code. */
static bool is_counted_by_caller(Opcode opcode) {
    SiteKind site = opcode_info[opcode].site;
    return site == SITE_RECEIVER || site == SITE_CALL ||
           (site == SITE_TYPES && opcode != OP_EQUAL && opcode != OP_NOT_EQUAL &&
            opcode != OP_CONCAT);
}

unsigned split_extra_cases(const Prototype *prototype, uint32_t pc) {
    if (!is_counted_by_caller(prototype->code[pc].opcode))
        return 0;
    const Feedback *feedback = &COUNTERS_IF_ANY(prototype->feedback)[prototype->site_of[pc]];
    unsigned count = 0;
    while (count + 1 < FEEDBACK_WAYS && counter_read(&feedback->ways[count + 1].key))
        count++;
    return count;
}

void split_open_window(Vm *vm, Routine *routine, uint32_t observations) {
    Quickened *details = routine->details;
    if (!details->splits)
        details->splits = memory_zeroed(1, sizeof *details->splits);
    details->splits->window = observations;
    routine_choose_handlers(vm, routine);
}

const Feedback *split_counts(const Routine *routine, const Prototype *caller, uint32_t pc) {
    const Splits *splits = routine->details->splits;
    for (uint32_t i = 0; splits && i < splits->copy_count; i++)
        if (splits->copies[i].caller == caller->identity && splits->copies[i].pc == pc)
            return splits->copies[i].sites;
    return NULL;
}

/* NULL if the caller is no Lua function, or there are too many. */
static Feedback *counts_for_frame(Vm *vm, const Value *base, const Step *step) {
    Execution here = {.base = (Value *)base,
                      .position = link_make(LINK_INTERPRETED, (uintptr_t)step)};
    Activation caller;
    if (!activation_at(&here, 1, &caller) || !caller.prototype)
        return NULL;
    Routine *routine = frame_routine(base);
    Splits *splits = routine->details->splits;
    Feedback *sites = (Feedback *)split_counts(routine, caller.prototype, caller.pc);
    if (sites || splits->copy_count == SPLIT_COPY_LIMIT)
        return sites;
    sites = memory_zeroed(routine->prototype->site_count, sizeof *sites);
    routine_charge(vm, routine, routine->prototype->site_count * sizeof *sites);
    splits->copies[splits->copy_count++] =
        (SplitCopy){caller.prototype->identity, caller.pc, sites};
    return sites;
}

static void count_case(Splits *splits, Feedback *feedback, Observation key) {
    for (int i = 0; i < FEEDBACK_WAYS; i++) {
        if (counter_claim(&feedback->ways[i].key, key)) {
            splits->case_count += feedback->ways[i].count++ == 0;
            return;
        }
    }
    feedback->overflow |= key;
    feedback->overflow_count++;
}

void split_observe(Vm *vm, const Value *base, const Step *step, Observation key) {
    const Routine *routine = frame_routine(base);
    Splits *splits = routine->details->splits;
    /* A step that has turned polymorphic since the window opened reports only some cases. */
    if (step_recording(step) != RECORD_ALL_SLOWLY)
        return;
    Feedback *sites = counts_for_frame(vm, base, step);
    if (sites)
        count_case(splits, &sites[routine->prototype->site_of[routine_pc(routine, step)]], key);
    if (--splits->window == 0)
        routine_choose_handlers(vm, routine);
}

void split_free(Splits *splits) {
    for (uint32_t i = 0; splits && i < splits->copy_count; i++)
        free(splits->copies[i].sites);
    free(splits);
}
