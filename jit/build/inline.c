/* Inlining: the callee's bytecode is built in place, in the slots that its frame would have had. */
#include "jit/build/builder.h"

enum {
    /* Sizes are in instructions that the profile expects to run. */
    TINY_SIZE = 24,   /* hardly more code than the call */
    WARM_SIZE = 70,   /* worth it at a site that runs on many passes through the unit */
    HOT_SIZE = 220,   /* and at one that runs on most */
    TOTAL_SIZE = 700, /* beyond the root's own: compile time is the scarce resource */
    RECURSIVE_SIZE = 50,
    DEPTH_LIMIT = 8,
};

/* Executions of the site for each entry into the unit. */
static const double TINY_FREQUENCY = 0.01;
static const double WARM_FREQUENCY = 0.15;
static const double HOT_FREQUENCY = 0.7;

static uint32_t expected_size(const Profile *profile) {
    uint32_t size = 0;
    for (uint32_t pc = 0; pc < profile->prototype->length; pc++)
        size += profile->frequencies[pc] > 0;
    return size;
}

static uint32_t size_limit(const Builder *builder, const Routine *callee, double frequency) {
    uint32_t limit = frequency >= TINY_FREQUENCY ? TINY_SIZE : 0;
    if (frequency >= WARM_FREQUENCY && builder->inlined_size < TOTAL_SIZE)
        limit = frequency >= HOT_FREQUENCY ? HOT_SIZE : WARM_SIZE;
    unsigned depth = 0;
    unsigned copies = 0;
    for (const Frame *frame = builder->frame; frame; frame = frame->inliner) {
        depth++;
        copies += frame->routine == callee;
    }
    if (depth > DEPTH_LIMIT || copies > 1 || builder->inlined_size > 2 * TOTAL_SIZE)
        return 0;
    return copies && limit > RECURSIVE_SIZE ? RECURSIVE_SIZE : limit;
}

bool should_inline(Builder *builder, const Routine *callee, double share) {
    const Prototype *prototype = callee->prototype;
    bool moves_unknown_frame = builder->instruction.opcode == OP_TAIL_CALL &&
                               !builder->frame->continuation &&
                               builder->graph->prototype->is_vararg;
    CallSite call = current_call(builder);
    int end = builder->path.top + 2 * prototype->parameter_count + FRAME_HEADER +
              prototype->frame_size + call.count;
    if (!builder->request->inlines || builder->path.open == OPEN_UNCOUNTED || moves_unknown_frame ||
        end > builder->slot_limit || call.count > NATIVE_FREE_SLOTS ||
        prototype->length > 4 * HOT_SIZE)
        return false;
    const Profile *profile = profile_of(builder, callee->prototype);
    /* A callee that is less well known than its caller would bring generic code into it. */
    if (prototype->site_count && profile->sites[0].evidence != EVIDENCE_OBSERVED &&
        current_site(builder)->evidence == EVIDENCE_OBSERVED)
        return false;
    return expected_size(profile) <= size_limit(builder, callee, builder->path.frequency * share);
}

void move_call_down(Builder *builder, const CallSite *call, int base) {
    const Slot *slots = builder->path.slots;
    set_slot(builder, base + FRAME_FUNCTION, slots[call->callee_base + FRAME_FUNCTION].value);
    for (int i = 0; i < call->count; i++)
        set_slot(builder, base + i, slots[call->callee_base + i].value);
    builder->path.top = base + call->count;
}

/* Does on the stack of nodes what entering a function does to its arguments. */
static void receive_arguments(Builder *builder, Frame *frame, const Prototype *prototype) {
    Path *path = &builder->path;
    int end = frame->origin + prototype->parameter_count;
    while (path->top < end)
        push(builder, immediate(builder, VALUE_NIL));
    frame->base = frame->origin;
    if (!prototype->is_vararg) {
        path->top = end;
        return;
    }
    frame->vararg_count = path->top - end;
    push(builder, path->slots[frame->origin + FRAME_FUNCTION].value);
    push(builder, NULL);
    frame->base = path->top;
    for (int slot = frame->origin; slot < end; slot++) {
        push(builder, path->slots[slot].value);
        set_slot(builder, slot, immediate(builder, VALUE_NIL));
    }
}

void inline_call(Builder *builder, Node *routine, Node *proof) {
    Frame *caller = builder->frame;
    const Routine *callee =
        manifest_pointer(&builder->graph->manifest, (LinkIndex)routine->immediate);
    CallSite call = current_call(builder);
    Continuation continuation = {.caller = caller,
                                 .call_pc = caller->pc,
                                 .first_slot = call.callee_base + FRAME_FUNCTION,
                                 .wanted = call.wanted};
    Frame frame = {.inliner = caller,
                   .proof = proof,
                   .scale = builder->path.frequency,
                   .key = ((caller->key + caller->pc) * 0x9E3779B97F4A7C15U ^ callee->target) *
                          0xBF58476D1CE4E5B9U};
    if (builder->instruction.opcode == OP_TAIL_CALL) {
        move_call_down(builder, &call, caller->origin);
        frame.caller = caller->caller;
        frame.continuation = caller->continuation;
        frame.origin = caller->origin;
        frame.is_tail_call = true;
    } else {
        StateFrame *waiting = arena_allocate(&builder->graph->arena, sizeof *waiting);
        *waiting = state_frame(caller, caller->pc);
        frame.caller = waiting;
        frame.continuation = &continuation;
        frame.origin = call.callee_base;
    }
    builder->path.open = OPEN_NONE;
    receive_arguments(builder, &frame, callee->prototype);
    frame_prepare(builder, &frame, routine);
    builder->inlined_size += expected_size(frame.profile);
    builder->graph->inlined_count++;

    builder->frame = &frame;
    audit_call(builder);
    build_body(builder, 0);
    builder->frame = caller;
    join_enter(builder, &continuation.join);
}
