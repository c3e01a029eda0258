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

/* Where an inlined function has several callees, which may each have several, the copies multiply.
 * So such a call counts for less. */
static const double SOLE_CALLEE_SHARE = 0.8;
static const double NESTED_CHOICE_WEIGHT = 0.1;

static uint32_t expected_size(const Profile *profile) {
    uint32_t size = 0;
    for (uint32_t pc = 0; pc < profile->prototype->length; pc++)
        size += profile->frequencies[pc] > 0;
    return size;
}

/* Lowers the limit, if need be, and makes that the reason for a refusal. */
static void limit_size(Decision *decision, uint32_t limit, Verdict reason) {
    if (limit < decision->limit) {
        decision->limit = limit;
        decision->verdict = reason;
    }
}

static void judge_size(const Builder *builder, Decision *decision) {
    decision->limit = HOT_SIZE;
    decision->verdict = VERDICT_TOO_LARGE;
    if (decision->frequency < HOT_FREQUENCY)
        limit_size(decision, WARM_SIZE, VERDICT_TOO_LARGE);
    if (decision->frequency < WARM_FREQUENCY)
        limit_size(decision, decision->frequency < TINY_FREQUENCY ? 0 : TINY_SIZE, VERDICT_COLD);
    if (builder->inlined_size >= TOTAL_SIZE)
        limit_size(decision, builder->inlined_size > 2 * TOTAL_SIZE ? 0 : TINY_SIZE,
                   VERDICT_UNIT_FULL);
    unsigned depth = 0;
    unsigned copies = 0;
    for (const Frame *frame = builder->frame; frame; frame = frame->inliner) {
        depth++;
        copies += frame->routine == decision->callee;
    }
    if (copies)
        limit_size(decision, copies > 1 ? 0 : RECURSIVE_SIZE, VERDICT_RECURSIVE);
    if (depth > DEPTH_LIMIT)
        limit_size(decision, 0, VERDICT_TOO_DEEP);
    if (decision->size <= decision->limit)
        decision->verdict = VERDICT_INLINED;
}

/* What speaks against it, whatever the profile says. */
static Verdict find_obstacle(const Builder *builder, const Prototype *prototype) {
    if (!builder->request->inlines)
        return VERDICT_TURNED_OFF;
    if (builder->path.open == OPEN_UNCOUNTED)
        return VERDICT_OPEN_VALUES;
    if (builder->instruction.opcode == OP_TAIL_CALL && !builder->frame->continuation &&
        builder->graph->prototype->is_vararg)
        return VERDICT_VARARG_TAIL;
    CallSite call = current_call(builder);
    int end = builder->path.top + 2 * prototype->parameter_count + FRAME_HEADER +
              prototype->frame_size + call.count;
    return end > builder->slot_limit || call.count > NATIVE_FREE_SLOTS ? VERDICT_FRAME_FULL
                                                                       : VERDICT_INLINED;
}

/* A callee that is less well known than its caller would bring generic code into it. */
static bool lacks_profile(Builder *builder, Prototype *prototype) {
    return prototype->site_count && current_site(builder)->evidence == EVIDENCE_OBSERVED &&
           profile_of(builder, prototype)->sites[0].evidence != EVIDENCE_OBSERVED;
}

bool can_inline(Builder *builder, const Routine *callee) {
    return find_obstacle(builder, callee->prototype) == VERDICT_INLINED &&
           !lacks_profile(builder, callee->prototype);
}

bool should_inline(Builder *builder, const Routine *callee, double share) {
    Decision decision = {.callee = callee,
                         .verdict = find_obstacle(builder, callee->prototype),
                         .frequency = builder->path.frequency * share};
    if (share < SOLE_CALLEE_SHARE && builder->frame->inliner)
        decision.frequency *= NESTED_CHOICE_WEIGHT;
    if (decision.verdict == VERDICT_INLINED && callee->prototype->length > 4 * HOT_SIZE)
        decision.verdict = VERDICT_TOO_LARGE;
    if (decision.verdict == VERDICT_INLINED && lacks_profile(builder, callee->prototype))
        decision.verdict = VERDICT_UNPROFILED;
    if (decision.verdict == VERDICT_INLINED) {
        decision.size = expected_size(profile_of(builder, callee->prototype));
        judge_size(builder, &decision);
    }
    explain_decision(builder, decision);
    return decision.verdict == VERDICT_INLINED;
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

void inline_call(Builder *builder, Node *routine, Node *proof, const BaseCase *base_case) {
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
                   .base_case = base_case,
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
    split_profile(builder, &frame);
    builder->inlined_size += base_case ? TINY_SIZE : expected_size(frame.profile);
    builder->graph->inlined_count++;
    explain_inlining(builder, &frame);

    builder->frame = &frame;
    audit_call(builder);
    build_body(builder, 0);
    builder->frame = caller;
    join_enter(builder, &continuation.join);
}
