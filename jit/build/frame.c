/* The stack of nodes, and how the frame's memory follows it.
 *
 * A slot is written to memory only when a call needs it there, and not again until its value
 * changes. Any callee may ask the debug library for the locals of its callers, so a call that is
 * not inlined needs them all. A poll needs only the objects. */
#include "jit/build/builder.h"

Node *peek(const Builder *builder, int distance) {
    return builder->path.slots[builder->path.top - 1 - distance].value;
}

void push(Builder *builder, Node *node) {
    builder->path.slots[builder->path.top++] = (Slot){node, false};
    if ((int)builder->graph->frame_size < builder->path.top)
        builder->graph->frame_size = (uint32_t)builder->path.top;
}

void replace(Builder *builder, int count, Node *result) {
    builder->path.top -= count;
    if (result)
        push(builder, result);
}

void finish_instruction(Builder *builder, Instruction instruction, Node *result) {
    Node *receiver = instruction.opcode == OP_GET_METHOD ? peek(builder, 0) : NULL;
    replace(builder, (int)instruction_pops(instruction),
            instruction_pushes(instruction) ? result : NULL);
    if (receiver) {
        push(builder, NULL);
        push(builder, receiver);
    }
}

void set_slot(Builder *builder, int slot, Node *node) {
    if (builder->path.slots[slot].value != node)
        builder->path.slots[slot] = (Slot){node, false};
}

Node *address_in(Builder *builder, Node *start, int64_t offset) {
    /* Pinned, since it is cheaper to compute again than to keep. */
    return emit(builder, (Node){.kind = NODE_MACHINE,
                                .representation = REP_WORD,
                                .operation = LOW_ADD,
                                .inputs = (Node *[]){start, word(builder, offset)},
                                .input_count = 2,
                                .is_pinned = true});
}

Node *slot_address(Builder *builder, int slot) {
    return address_in(builder, builder->base_node, slot * (int64_t)sizeof(Value));
}

Place slot_place(const Builder *builder, int slot) {
    return (Place){.object = builder->base_node,
                   .offset = slot * (int32_t)sizeof(Value),
                   .width = sizeof(Value),
                   .region = REGION_UNTRACKED};
}

void reload_slot(Builder *builder, int slot, KindSet kinds) {
    builder->path.slots[slot] =
        (Slot){load_value(builder, slot_place(builder, slot), kinds, NULL), true};
}

/* A checkpoint that counts on what a slot's memory holds does not survive a write to it. */
static void before_writing(Builder *builder, int first, int end) {
    const State *state = builder->path.checkpoint;
    if (!state)
        return;
    bool is_lost = state->open == OPEN_UNCOUNTED;
    for (int slot = first; slot < end && slot < state->top; slot++)
        is_lost |= state->slots[slot].in_frame;
    if (is_lost)
        builder->path.checkpoint = NULL;
}

void forget_frame_from(Builder *builder, int first) {
    before_writing(builder, first, builder->slot_limit);
    for (int slot = first; slot < builder->path.top; slot++)
        builder->path.slots[slot].in_frame = false;
}

void spill_slot(Builder *builder, int slot) {
    Slot *content = &builder->path.slots[slot];
    if (content->in_frame || !content->value)
        return;
    before_writing(builder, slot, slot + 1);
    store(builder, slot_place(builder, slot), boxed(builder, content->value));
    content->in_frame = true;
}

void spill_from(Builder *builder, int first) {
    for (int slot = first; slot < builder->path.top; slot++)
        spill_slot(builder, slot);
}

void spill_for_call(Builder *builder, int slot) {
    const Path *path = &builder->path;
    const Node *value = path->slots[slot].value;
    /* The frame map can name a constant function. A variable has to be in memory, to be set. */
    bool is_function = slot + 1 < path->top && !path->slots[slot + 1].value;
    if (!(is_function && value && value->kind == NODE_LINK))
        spill_slot(builder, slot);
}

static Place result_count(const Builder *builder) {
    return MEMBER(builder->vm_node, Vm, result_count, REGION_UNTRACKED);
}

/* Moves open values from the stack of nodes to memory, as a call with unknown results leaves them.
 */
void uncount_open_values(Builder *builder) {
    Path *path = &builder->path;
    if (path->open < 0)
        return;
    spill_from(builder, path->top - path->open);
    store(builder, result_count(builder), word(builder, path->open));
    path->top -= path->open;
    path->open = OPEN_UNCOUNTED;
    path->checkpoint = NULL;
}

Node *load_result_count(Builder *builder) {
    return load_word(builder, result_count(builder), NULL);
}

Node *count_with_open(Builder *builder, int fixed) {
    if (builder->path.open != OPEN_UNCOUNTED)
        return word(builder, fixed);
    return machine(builder, LOW_ADD, load_result_count(builder), word(builder, fixed));
}

StateFrame state_frame(const Frame *frame, uint32_t pc) {
    return (StateFrame){frame->caller,
                        {.routine = frame->link,
                         .pc = pc,
                         .origin = (uint16_t)frame->origin,
                         .base = (uint16_t)frame->base,
                         .is_tail_call = frame->is_tail_call}};
}

State *capture_state(Builder *builder, const Frame *frame, uint32_t pc) {
    const Path *path = &builder->path;
    size_t bytes = (size_t)(path->top + FRAME_HEADER) * sizeof(Slot);
    State *state = arena_allocate(&builder->graph->arena, sizeof *state + bytes);
    state->innermost = state_frame(frame, pc);
    state->slots = (Slot *)memcpy(state + 1, path->slots - FRAME_HEADER, bytes) + FRAME_HEADER;
    state->top = path->top;
    state->open = path->open;
    state->is_audited = frame->audited == &frame->prototype->code[pc];
    return state;
}

const State *checkpoint(Builder *builder) {
    if (!builder->path.checkpoint)
        builder->path.checkpoint = capture_state(builder, builder->frame, builder->frame->pc);
    return builder->path.checkpoint;
}

Node *helper_node(Builder *builder, Helper helper) {
    return ask(builder, ASK_HELPER, NULL, helper);
}

static Node *call(Builder *builder, Node *address, Node model, Node **arguments, uint32_t count) {
    Node *inputs[LOW_ARGUMENT_LIMIT + 1] = {address};
    memcpy(inputs + 1, arguments, count * sizeof(Node *));
    model.kind = NODE_CALL;
    model.inputs = inputs;
    model.input_count = count + 1;
    return emit(builder, model);
}

Node *call_pure(Builder *builder, Helper helper, Representation result, Node **arguments,
                uint32_t count) {
    return call(builder, helper_node(builder, helper), (Node){.representation = result}, arguments,
                count);
}

Node *call_leaf(Builder *builder, Helper helper, Representation result, RegionSet written,
                Node **arguments, uint32_t count) {
    builder->allocations++;
    Node *node = call(builder, helper_node(builder, helper),
                      (Node){.representation = result, .has_effect = true}, arguments, count);
    if (written)
        clobber(builder, written);
    return node;
}

static Node *site_node(Builder *builder, int callee_base) {
    State *state = capture_state(builder, builder->frame, builder->frame->pc);
    state->callee_base = callee_base;
    state->is_tail_call = callee_base && builder->instruction.opcode == OP_TAIL_CALL;
    builder->safepoints++;
    return emit(
        builder,
        (Node){.kind = NODE_SITE, .representation = REP_WORD, .state = state, .is_pinned = true});
}

Node *safepoint(Builder *builder, int callee_base) {
    for (int slot = FRAME_FUNCTION; slot < builder->path.top; slot++)
        spill_for_call(builder, slot);
    return site_node(builder, callee_base);
}

Node *collection_point(Builder *builder) {
    for (int slot = FRAME_FUNCTION; slot < builder->path.top; slot++) {
        const Node *value = builder->path.slots[slot].value;
        if (value && value->kind != NODE_LINK && value->representation == REP_VALUE &&
            (known_kinds(builder, value) & KINDS_OBJECT))
            spill_slot(builder, slot);
    }
    return site_node(builder, 0);
}

Node *call_address(Builder *builder, Node *address, Representation result, Node **arguments,
                   uint32_t count) {
    builder->graph->makes_calls = true;
    builder->allocations++;
    Node *node = call(builder, address, (Node){.representation = result, .has_effect = true},
                      arguments, count);
    clobber(builder, REGIONS_ALL);
    return node;
}

Node *call_runtime(Builder *builder, Helper helper, Representation result, Node **arguments,
                   uint32_t count) {
    Node *all[LOW_ARGUMENT_LIMIT] = {builder->vm_node, builder->base_node, safepoint(builder, 0)};
    for (uint32_t i = 0; i < count; i++)
        all[3 + i] = arguments[i];
    return call_address(builder, helper_node(builder, helper), result, all, count + 3);
}

void check_validity_at(Builder *builder, const Frame *frame, uint32_t pc) {
    Place flag = {.object = builder->links_node,
                  .offset = LINK_INVALID_FLAG * sizeof(uint64_t),
                  .width = 1,
                  .region = REGION_UNTRACKED};
    builder->path.checkpoint = capture_state(builder, frame, pc);
    guard(builder, machine(builder, LOW_EQUAL, load_word(builder, flag, NULL), word(builder, 0)),
          builder->path.checkpoint, exit_cause(builder, EXIT_ROUTINE, "invalidated"));
}

void check_validity(Builder *builder) {
    check_validity_at(builder, builder->frame, builder->frame->pc + 1);
}
