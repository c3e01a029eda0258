/* Frame maps, and the code of exits.
 *
 * An exit stores the values that only registers hold into their slots, unboxed, and calls the
 * runtime. Most exits differ only in their topmost slots, so their stores form a tree: each exit
 * starts at a leaf with its highest slot, and all end at one root, the call. The fields of sunk
 * objects go into further slots above the state's own. */
#include "jit/lower/lowering.h"

#include <stdlib.h>

static bool is_sunk(Slot slot) {
    return slot.value && !slot.in_frame && node_is_sunk(slot.value);
}

static SlotSource describe_slot(Slot slot, bool is_exit) {
    SlotSource source = {SLOT_ELSEWHERE, 0};
    if (slot.in_frame)
        source.state = SLOT_IN_FRAME;
    else if (!slot.value || node_as_source(slot.value, &source) || !is_exit ||
             node_is_sunk(slot.value))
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

/* An exit's state, with what it takes to make its sunk objects. */
typedef struct Rebuilding {
    const Exit *exit;
    VECTOR(Slot) slots; /* from FRAME_FUNCTION */
    VECTOR(const Node *) objects;
    VECTOR(SunkStore) stores;
} Rebuilding;

static uint16_t object_number(Rebuilding *rebuilding, const Node *object) {
    uint16_t number = 0;
    while (number < rebuilding->objects.count && rebuilding->objects.items[number] != object)
        number++;
    if (number == rebuilding->objects.count)
        VECTOR_PUSH(rebuilding->objects, object);
    return number;
}

static SlotSource describe_field(Rebuilding *rebuilding, const Node *store) {
    Node *value = stored_value(store);
    bool is_raw = store->inputs[1]->representation == REP_WORD;
    SlotSource source = {SLOT_IMMEDIATE, (uint64_t)value->immediate};
    if (node_is_sunk(value))
        return (SlotSource){SLOT_SUNK, object_number(rebuilding, value)};
    if ((is_raw && node_is_constant(value)) || node_as_source(value, &source))
        return source;
    VECTOR_PUSH(rebuilding->slots, (Slot){value, false});
    return (SlotSource){is_raw ? SLOT_RAW_INTEGER : SLOT_IN_FRAME,
                        rebuilding->slots.count - 1 - FRAME_HEADER};
}

static void add_stores(Rebuilding *rebuilding, uint16_t number) {
    const Node *object = rebuilding->objects.items[number];
    for (const Node *store = object->next_store; store && store->id < rebuilding->exit->next_node;
         store = store->next_store) {
        SunkStore sunk = {number, (uint16_t)object->immediate, (uint16_t)store->immediate,
                          store->width, describe_field(rebuilding, store)};
        VECTOR_PUSH(rebuilding->stores, sunk);
    }
}

/* Makes `state` the exit's own with the slots of the fields, which the caller has to free. */
static UnitExit describe_exit(Lowering *lowering, const Exit *exit, State *state) {
    Rebuilding rebuilding = {.exit = exit};
    *state = *exit->state;
    for (int slot = FRAME_FUNCTION; slot < state->top; slot++) {
        VECTOR_PUSH(rebuilding.slots, state->slots[slot]);
        if (is_sunk(state->slots[slot]))
            object_number(&rebuilding, state->slots[slot].value);
    }
    for (uint32_t i = 0; i < rebuilding.objects.count; i++)
        add_stores(&rebuilding, (uint16_t)i);
    state->slots = rebuilding.slots.items + FRAME_HEADER;
    state->top = (int)rebuilding.slots.count - FRAME_HEADER;

    FrameMap map = make_map(lowering, state, true);
    for (int slot = FRAME_FUNCTION; slot < state->top; slot++)
        if (is_sunk(state->slots[slot]))
            ((SlotSource *)map.slots)[slot] =
                (SlotSource){SLOT_SUNK, object_number(&rebuilding, state->slots[slot].value)};
    SunkStore *stores =
        arena_allocate(&lowering->unit->arena, rebuilding.stores.count * sizeof *stores);
    for (uint32_t i = 0; i < rebuilding.stores.count; i++)
        stores[i] = rebuilding.stores.items[i];
    free(rebuilding.objects.items);
    free(rebuilding.stores.items);
    return (UnitExit){map,   state->open, exit->cause, state->is_audited, rebuilding.stores.count,
                      stores};
}

Label lower_exit(Lowering *lowering, const Exit *exit) {
    State state;
    VECTOR_PUSH(lowering->unit->exits, describe_exit(lowering, exit, &state));
    if (!lowering->exit_steps.count)
        VECTOR_PUSH(lowering->exit_steps, (ExitStep){.label = low_new_label(lowering)});
    uint32_t step = 0;
    for (int slot = FRAME_FUNCTION; slot < state.top; slot++) {
        SlotSource source;
        const Node *value = state.slots[slot].value;
        if (value && !state.slots[slot].in_frame && !node_as_source(value, &source) &&
            !node_is_sunk(value))
            step = find_step(lowering, step, slot, value);
    }
    free(state.slots - FRAME_HEADER);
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
