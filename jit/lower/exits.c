/* Frame maps, and the code of exits.
 *
 * An exit stores the values that only registers hold into their slots, unboxed, and calls the
 * runtime. Most exits differ only in their topmost slots, so their stores form a tree: each exit
 * starts at a leaf with its highest slot, and all end at one root, the call. */
#include "jit/lower/lowering.h"

static SlotSource describe_slot(Slot slot, bool is_exit) {
    SlotSource source = {SLOT_ELSEWHERE, 0};
    if (slot.in_frame)
        source.state = SLOT_IN_FRAME;
    else if (!slot.value || node_as_source(slot.value, &source) || !is_exit)
        return source;
    else if (slot.value->representation == REP_WORD)
        source.state = SLOT_RAW_INTEGER;
    else
        source.state = slot.value->representation == REP_FLOAT ? SLOT_RAW_FLOAT : SLOT_IN_FRAME;
    return source;
}

static FrameMap make_map(Lowering *lowering, const State *state, bool is_exit) {
    Arena *arena = &lowering->unit->arena;
    SlotSource *slots = arena_allocate(arena, (size_t)(state->top + FRAME_HEADER) * sizeof *slots);
    slots += FRAME_HEADER;
    for (int slot = FRAME_FUNCTION; slot < state->top; slot++)
        slots[slot] = describe_slot(state->slots[slot], is_exit);

    uint16_t count = 0;
    for (const StateFrame *frame = &state->innermost; frame; frame = frame->caller)
        count++;
    InlineFrame *frames = arena_allocate(arena, count * sizeof *frames);
    InlineFrame *next = frames + count;
    for (const StateFrame *frame = &state->innermost; frame; frame = frame->caller)
        *--next = frame->frame;
    return (FrameMap){.frames = frames,
                      .slots = slots,
                      .frame_count = count,
                      .top = (uint16_t)state->top,
                      .callee_base = (uint16_t)state->callee_base,
                      .is_tail_call = state->is_tail_call};
}

LinkIndex lower_site(Lowering *lowering, const State *state) {
    VECTOR_PUSH(lowering->unit->sites, make_map(lowering, state, false));
    return manifest_reserve(&lowering->graph->manifest, ASK_SITE, lowering->unit->sites.count - 1);
}

/* The step that stores `value` and goes on with step `next`. */
static uint32_t find_step(Lowering *lowering, uint32_t next, int slot, const Node *value) {
    const ExitStep *steps = lowering->exit_steps.items;
    for (uint32_t i = steps[next].first_follower; i; i = steps[i].next_sibling)
        if (steps[i].slot == slot && steps[i].value == value)
            return i;
    ExitStep step = {
        value, slot, low_new_label(lowering), steps[next].label, 0, steps[next].first_follower};
    VECTOR_PUSH(lowering->exit_steps, step);
    return lowering->exit_steps.items[next].first_follower = lowering->exit_steps.count - 1;
}

Label lower_exit(Lowering *lowering, const Exit *exit) {
    const State *state = exit->state;
    if (!lowering->exit_steps.count)
        VECTOR_PUSH(lowering->exit_steps, (ExitStep){.label = low_new_label(lowering)});
    uint32_t step = 0;
    for (int slot = FRAME_FUNCTION; slot < state->top; slot++) {
        SlotSource source;
        const Node *value = state->slots[slot].value;
        if (value && !state->slots[slot].in_frame && !node_as_source(value, &source))
            step = find_step(lowering, step, slot, value);
    }
    VECTOR_PUSH(lowering->unit->exits, (UnitExit){make_map(lowering, state, true), state->open,
                                                  exit->cause, state->is_audited});
    ExitStub stub = {low_new_label(lowering), lowering->exit_steps.items[step].label};
    VECTOR_PUSH(lowering->exit_stubs, stub);
    return stub.label;
}

void lower_exit_code(Lowering *lowering) {
    if (!lowering->exit_steps.count)
        return;
    Variable number = low_variable(lowering, LOW_WORD);
    for (uint32_t i = 0; i < lowering->exit_stubs.count; i++) {
        low_label(lowering, lowering->exit_stubs.items[i].label);
        low_assign(lowering, number, LOW_MOVE, low_word(lowering, i), LOW_NO_VARIABLE);
        low_jump(lowering, lowering->exit_stubs.items[i].chain);
    }
    for (uint32_t i = lowering->exit_steps.count - 1; i > 0; i--) {
        ExitStep step = lowering->exit_steps.items[i];
        low_label(lowering, step.label);
        Variable value = LOW_NO_VARIABLE;
        if (step.value->representation == REP_BOOL) {
            value = low_variable(lowering, LOW_WORD);
            lower_box(lowering, value, step.value, NULL);
        } else {
            value = lower_operand(lowering, step.value);
        }
        low_store(lowering, lowering->base, step.slot * (ptrdiff_t)sizeof(Value), sizeof(Value),
                  value);
        low_jump(lowering, step.next);
    }
    low_label(lowering, lowering->exit_steps.items[0].label);
    low_call_helper(lowering, LOW_TAIL_CALL, LOW_NO_VARIABLE, HELPER_EXIT,
                    VARIABLES(PARAMETER_VM, lowering->base, number, PARAMETER_LINKS));
}
